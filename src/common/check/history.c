#include "common/check/history.h"

#include "common/check/finding.h"
#include "common/check/heap.h"

#include <string.h>

/* A write replaces the earlier records that it covers if they are from its own call site, which
 * loses no pair of sites. Past this many it replaces those of any site, to stay fast; a race with
 * one of them is then reported against the write. */
enum { CROWD = 64 };

/* One call site's accesses to one byte set from one sequence. A loop adds steps to it, not records.
 */
typedef struct record {
    wr_node node;
    wr_tree *tree;
    wr_mode mode;
    wr_list in_latest; /* in the `records` of its last step */
    struct record *next_replaced;

    wr_step **steps; /* by time, from `first` to before `end` */
    size_t first, end, capacity;
    wr_step *few[2];

    size_t count;
    wr_piece pieces[];
} record;

/* An access on its way through an allocation's records. */
typedef struct newcomer {
    wr_step *step;
    wr_allocation *allocation;
    wr_mode mode;
    wr_byte_set byte_set;
    bool frees, may_replace, raced;
    const record *own;
    size_t ordered_seen;
    record *replaced;
} newcomer;

static wr_spares spare_records; /* of one piece */

static record *record_of(wr_node *node)
{
    return WR_CONTAINER(node, record, node);
}

/* Registered memory and a module's variables were in use before they became allocations. */
static wr_tree *tree_for(const newcomer *access, wr_mode mode)
{
    wr_origin origin = access->allocation->origin;
    bool older = origin == WR_ORIGIN_REGISTERED || origin == WR_ORIGIN_GLOBAL;

    return &(older ? &wr_elsewhere : access->allocation)->records[mode];
}

static wr_byte_set byte_set_of(const record *entry)
{
    return (wr_byte_set){entry->pieces, entry->count};
}

static wr_step *latest_of(const record *entry)
{
    return entry->steps[entry->end - 1];
}

static void record_destroy(record *entry)
{
    wr_tree_remove(entry->tree, &entry->node);
    wr_list_remove(&entry->in_latest);
    for (size_t i = entry->first; i < entry->end; i++)
        wr_step_release(entry->steps[i]);
    if (entry->steps != entry->few)
        free(entry->steps);
    if (entry->count == 1)
        wr_spares_give(&spare_records, entry);
    else
        free(entry);
}

static void record_create(const newcomer *access, uint64_t rank)
{
    size_t bytes = access->byte_set.count * sizeof(wr_piece);
    wr_span bounds = wr_byte_set_bounds(access->byte_set);
    record *entry = access->byte_set.count == 1
                        ? wr_spares_take(&spare_records, sizeof(*entry) + bytes)
                        : wr_check_alloc(sizeof(*entry) + bytes);

    if (entry == NULL)
        return;
    *entry = (record){.node = {.start = bounds.start, .end = bounds.end, .rank = rank},
                      .tree = tree_for(access, access->mode),
                      .mode = access->mode,
                      .steps = entry->few,
                      .end = 1,
                      .capacity = WR_COUNT(entry->few),
                      .few = {wr_step_retain(access->step)},
                      .count = access->byte_set.count};
    memcpy(entry->pieces, access->byte_set.pieces, bytes);
    wr_list_append(&access->step->records, &entry->in_latest);
    wr_tree_insert(entry->tree, &entry->node);
}

static bool make_room(record *entry)
{
    size_t used = entry->end - entry->first;
    wr_step **steps = entry->steps;

    if (entry->end < entry->capacity)
        return true;
    if (used > entry->capacity / 2) {
        steps = wr_check_alloc(2 * entry->capacity * sizeof(*steps));
        if (steps == NULL)
            return false;
        entry->capacity *= 2;
    }
    memmove(steps, entry->steps + entry->first, used * sizeof(*steps));
    if (steps != entry->steps && entry->steps != entry->few)
        free(entry->steps);
    entry->steps = steps;
    entry->first = 0;
    entry->end = used;
    return true;
}

static void record_add_step(record *entry, wr_step *step)
{
    if (!make_room(entry))
        return;

    size_t at = entry->end++;
    for (; at > entry->first && entry->steps[at - 1]->time > step->time; at--)
        entry->steps[at] = entry->steps[at - 1];
    entry->steps[at] = wr_step_retain(step);
    wr_list_remove(&entry->in_latest);
    wr_list_append(&latest_of(entry)->records, &entry->in_latest);

    /* Only the nearest step on either side of a newcomer matters. */
    uint64_t oldest_open = wr_oldest_open_time();
    while (entry->end - entry->first > 1 && entry->steps[entry->first + 1]->time <= oldest_open)
        wr_step_release(entry->steps[entry->first++]);
}

/* A step of the record that is neither before nor after `step`, or NULL. */
static wr_step *unordered_step(const record *entry, const wr_step *step)
{
    size_t low = entry->first, high = entry->end;

    if (latest_of(entry)->sequence == step->sequence)
        return NULL;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (entry->steps[middle]->time > step->time)
            high = middle;
        else
            low = middle + 1;
    }
    if (low > entry->first && !wr_step_is_before(entry->steps[low - 1], step))
        return entry->steps[low - 1];
    if (low < entry->end && !wr_step_is_before(step, entry->steps[low]))
        return entry->steps[low];
    return NULL;
}

static bool replaces(newcomer *access, const record *entry)
{
    const wr_step *latest = latest_of(entry);
    const wr_shape *shape = &access->byte_set.pieces[0].shape;

    if (!access->may_replace || entry == access->own || latest->time >= access->step->time)
        return false;
    if (++access->ordered_seen <= CROWD && latest->site != access->step->site)
        return false;
    if (shape->height == 1 && shape->start <= entry->node.start &&
        entry->node.end <= shape->start + shape->width)
        return true;
    return wr_byte_sets_equal(access->byte_set, byte_set_of(entry));
}

static bool declared_by_host(const wr_step *step)
{
    return step->declared && step->sequence->is_host;
}

static void report_pair(newcomer *access, const record *entry, const wr_step *other)
{
    wr_meeting meeting;

    if (declared_by_host(other) && declared_by_host(access->step))
        return;
    if (!access->frees && wr_finding_is_known(other->site, access->step->site))
        return;
    if (!wr_byte_sets_meet(byte_set_of(entry), access->byte_set, &meeting))
        return;

    wr_party earlier = {other, wr_deed_of(entry->mode), meeting.items[0]};
    wr_party later = {access->step, access->frees ? WR_DEED_FREES : wr_deed_of(access->mode),
                      meeting.items[1]};
    access->raced = true;
    if (access->frees)
        wr_finding_add(WR_FLAW_EARLY_FREE, &earlier, &later, access->allocation, meeting.bytes);
    else if (other->time < access->step->time)
        wr_finding_add(WR_FLAW_RACE, &earlier, &later, access->allocation, meeting.bytes);
    else
        wr_finding_add(WR_FLAW_RACE, &later, &earlier, access->allocation, meeting.bytes);
}

static bool visit(wr_node *node, void *context)
{
    newcomer *access = context;
    record *entry = record_of(node);
    const wr_step *other = unordered_step(entry, access->step);

    if (other != NULL) {
        report_pair(access, entry, other);
    } else if (replaces(access, entry)) {
        entry->next_replaced = access->replaced;
        access->replaced = entry;
    }
    return false;
}

static void judge(newcomer *access)
{
    wr_span bounds = wr_byte_set_bounds(access->byte_set);
    wr_search search = {bounds.start, bounds.end, UINT64_MAX, visit, access};

    for (wr_mode mode = 0; mode < WR_MODES; mode++)
        if (mode != access->mode || mode == WR_MODE_WRITE)
            wr_tree_search(tree_for(access, mode), &search);
}

static void judge_lifetime(const newcomer *access)
{
    const wr_allocation *allocation = access->allocation;
    const wr_piece *piece = &access->byte_set.pieces[0];
    wr_span bytes = {piece->shape.start, piece->shape.start + piece->shape.width};
    wr_party use = {access->step, wr_deed_of(access->mode), piece->item};

    /* A pool's pinned memory is ready when the call returns. */
    if (allocation->origin == WR_ORIGIN_POOL && allocation->kind != WEIR_MEMORY_PINNED &&
        !wr_step_is_before(allocation->allocated, access->step))
        wr_finding_add(WR_FLAW_EARLY_USE,
                       &(wr_party){allocation->allocated, WR_DEED_ALLOCATES, WR_NO_ITEM}, &use,
                       allocation, bytes);
    if (allocation->freed != NULL && !wr_step_is_before(access->step, allocation->freed))
        wr_finding_add(WR_FLAW_EARLY_FREE, &use,
                       &(wr_party){allocation->freed, WR_DEED_FREES, WR_NO_ITEM}, allocation,
                       bytes);
}

static uint64_t rank_of(const newcomer *access)
{
    uint64_t rank = wr_mix((uintptr_t)access->step->sequence) + (uintptr_t)access->step->site;

    for (size_t i = 0; i < access->byte_set.count; i++) {
        const wr_piece *piece = &access->byte_set.pieces[i];
        rank = wr_mix(rank + piece->shape.start) + wr_shape_end(&piece->shape) +
               (piece->shape.width << 32) + (piece->shape.height << 16);
    }
    return rank;
}

static record *find_own(const newcomer *access, uint64_t rank)
{
    wr_node *node =
        wr_tree_find(tree_for(access, access->mode), access->byte_set.pieces[0].shape.start, rank);

    if (node == NULL)
        return NULL;

    record *entry = record_of(node);
    bool same = latest_of(entry)->sequence == access->step->sequence &&
                latest_of(entry)->site == access->step->site &&
                wr_byte_sets_equal(byte_set_of(entry), access->byte_set);
    return same ? entry : NULL;
}

static void add_to_allocation(wr_step *step, wr_allocation *allocation, wr_mode mode,
                              wr_byte_set byte_set)
{
    newcomer access = {.step = step, .allocation = allocation, .mode = mode, .byte_set = byte_set};
    uint64_t rank = rank_of(&access);
    record *own = find_own(&access, rank);

    access.own = own;
    /* An older open step could race with what is replaced, and yet be before this one. */
    access.may_replace = mode == WR_MODE_WRITE && step->time == wr_oldest_open_time();
    judge_lifetime(&access);
    judge(&access);
    while (access.replaced != NULL) {
        record *entry = access.replaced;
        access.replaced = entry->next_replaced;
        record_destroy(entry);
    }
    if (own != NULL)
        record_add_step(own, step);
    else
        record_create(&access, rank);
}

void wr_history_add(wr_step *step, wr_mode mode, wr_pieces *pieces)
{
    for (size_t first = 0, end; first < pieces->count; first = end) {
        wr_allocation *allocation = wr_allocation_at(pieces->at[first].shape.start, step);

        for (end = first + 1; end < pieces->count; end++) {
            uintptr_t start = pieces->at[end].shape.start;
            if (allocation != NULL ? start >= allocation->node.end
                                   : wr_allocation_at(start, step) != NULL)
                break;
        }
        add_to_allocation(step, allocation != NULL ? allocation : &wr_elsewhere, mode,
                          wr_byte_set_of(pieces->at + first, end - first));
    }
}

bool wr_history_judge_free(wr_allocation *allocation, wr_span bytes, wr_step *freed)
{
    wr_piece whole = {wr_shape_flat(bytes.start, bytes.end - bytes.start), bytes.end, WR_NO_ITEM};
    newcomer access = {.step = freed,
                       .allocation = allocation,
                       .mode = WR_MODE_WRITE,
                       .byte_set = {&whole, 1},
                       .frees = true};

    judge(&access);
    if (allocation->allocated != NULL && allocation->kind != WEIR_MEMORY_PINNED &&
        !wr_step_is_before(allocation->allocated, freed))
        wr_finding_add(WR_FLAW_EARLY_USE,
                       &(wr_party){allocation->allocated, WR_DEED_ALLOCATES, WR_NO_ITEM},
                       &(wr_party){freed, WR_DEED_FREES, WR_NO_ITEM}, allocation, bytes);
    return access.raced;
}

static bool lies_within(wr_node *node, void *context)
{
    const wr_span *bytes = context;

    return node->start >= bytes->start && node->end <= bytes->end;
}

void wr_history_forget(wr_span bytes)
{
    wr_search search = {bytes.start, bytes.end, UINT64_MAX, lies_within, &bytes};

    for (wr_mode mode = 0; mode < WR_MODES; mode++)
        for (wr_node *node; (node = wr_tree_search(&wr_elsewhere.records[mode], &search));)
            record_destroy(record_of(node));
}

void wr_history_prune(void)
{
    for (wr_step *step; (step = wr_step_next_expired()) != NULL; wr_step_release(step))
        WR_LIST_EACH (node, &step->records)
            record_destroy(WR_CONTAINER(node, record, in_latest));
    for (wr_allocation *allocation; (allocation = wr_allocation_next_expired()) != NULL;)
        for (wr_mode mode = 0; mode < WR_MODES; mode++)
            for (wr_node *node;
                 (node = wr_tree_overlap(&allocation->records[mode], 0, UINTPTR_MAX));)
                record_destroy(record_of(node));
}

void wr_history_reset(void)
{
    wr_history_prune();
    wr_spares_clear(&spare_records);
}
