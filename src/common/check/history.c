#include "common/check/history.h"

#include "common/check/finding.h"
#include "common/check/heap.h"
#include "common/memory/extent.h"

/* A write replaces the earlier records that it covers if they are from its own call site, which
 * loses no pair of sites. Past this many it replaces those of any site, to stay fast; a race with
 * one of them is then reported against the write. */
enum { MOST_KEPT = 64 };

/* A program that has races should not crawl: one access is not held against more records. */
enum { MOST_RACES = 256 };

/* One call site's accesses to one shape from one sequence. A loop adds steps to it, not records. */
typedef struct record {
    wr_node node;
    wr_tree *tree;
    wr_access access;
    WR_ARRAY(wr_step *) steps; /* by time */
    wr_step *only;             /* holds them, with no capacity, until there is a second */
    wr_list in_latest;         /* in the `records` of its last step */
    struct record *next_replaced;
} record;

/* An access on its way through an allocation's records. */
typedef struct newcomer {
    wr_step *step;
    wr_allocation *allocation;
    const wr_access *access;
    wr_bounds bounds;
    bool frees, may_replace, is_trial;
    record *own, *replaced;
    size_t ordered_seen, races;
} newcomer;

static record *record_of(wr_node *node)
{
    return WR_CONTAINER(node, record, node);
}

/* Registered memory and a module's variables were in use before they became allocations. */
static wr_tree *tree_for(const newcomer *comer, wr_mode mode)
{
    wr_origin origin = comer->allocation->origin;
    bool older = origin == WR_ORIGIN_REGISTERED || origin == WR_ORIGIN_GLOBAL;

    return &(older ? &wr_elsewhere : comer->allocation)->records[mode];
}

static wr_step *latest_of(const record *entry)
{
    return entry->steps.items[entry->steps.count - 1];
}

/* For one that has left its tree. */
static void record_free(record *entry)
{
    wr_list_remove(&entry->in_latest);
    for (size_t i = 0; i < entry->steps.count; i++)
        wr_step_release(entry->steps.items[i]);
    wr_mask_release(entry->access.mask);
    if (entry->steps.capacity != 0)
        free(entry->steps.items);
    free(entry);
}

static void record_destroy(record *entry)
{
    wr_tree_remove(entry->tree, &entry->node);
    record_free(entry);
}

static void record_create(const newcomer *comer, uint64_t rank)
{
    record *entry = wr_check_alloc(sizeof(*entry));

    if (entry == NULL)
        return;
    entry->node.bytes = comer->bounds;
    entry->node.rank = rank;
    entry->tree = tree_for(comer, comer->access->mode);
    entry->access = *comer->access;
    entry->only = wr_step_retain(comer->step);
    entry->steps = (__typeof__(entry->steps)){&entry->only, 1, 0};
    wr_mask_retain(entry->access.mask);
    wr_list_append(&comer->step->records, &entry->in_latest);
    wr_tree_insert(entry->tree, &entry->node);
}

/* How many of the record's steps are no later than `time`. */
static size_t steps_until(const record *entry, uint64_t time)
{
    size_t low = 0, high = entry->steps.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (entry->steps.items[middle]->time > time)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static bool make_room(record *entry)
{
    __typeof__(entry->steps) steps = {0};

    if (entry->steps.capacity != 0)
        return WR_ARRAY_RESERVE(&entry->steps, 1);
    if (!WR_ARRAY_RESERVE(&steps, 2))
        return false;
    steps.items[steps.count++] = entry->only;
    entry->steps = steps;
    return true;
}

static void record_add_step(record *entry, wr_step *step)
{
    size_t at = steps_until(entry, step->time);

    if ((at != 0 && entry->steps.items[at - 1] == step) || !wr_check_allocated(make_room(entry)))
        return;

    wr_step **steps = entry->steps.items;
    memmove(steps + at + 1, steps + at, (entry->steps.count++ - at) * sizeof(wr_step *));
    steps[at] = wr_step_retain(step);
    wr_tree_changed(entry->tree, &entry->node);
    wr_list_remove(&entry->in_latest);
    wr_list_append(&latest_of(entry)->records, &entry->in_latest);

    /* Only the nearest step on either side of a newcomer matters. */
    size_t needless = wr_max(steps_until(entry, wr_oldest_open_time()), 1) - 1;
    if (2 * needless < entry->steps.count)
        return;
    for (size_t i = 0; i < needless; i++)
        wr_step_release(steps[i]);
    entry->steps.count -= needless;
    memmove(steps, steps + needless, entry->steps.count * sizeof(wr_step *));
}

/* A step of the record that is neither before nor after `step`, or NULL. */
static wr_step *unordered_step(const record *entry, const wr_step *step)
{
    wr_step **steps = entry->steps.items;
    size_t at = steps_until(entry, step->time);

    if (at > 0 && !wr_step_is_before(steps[at - 1], step))
        return steps[at - 1];
    return at < entry->steps.count && !wr_step_is_before(step, steps[at]) ? steps[at] : NULL;
}

static bool holds(const wr_bounds *outer, const wr_bounds *inner)
{
    return outer->pitch == 0 && inner->start >= outer->start && inner->end <= outer->end;
}

static bool covers(const newcomer *comer, const wr_bounds *bytes)
{
    return comer->access->mask == NULL && holds(&comer->bounds, bytes);
}

static bool replaces(newcomer *comer, const record *entry)
{
    const wr_step *latest = latest_of(entry);

    if (!comer->may_replace || entry == comer->own || latest->time >= comer->step->time)
        return false;
    if (++comer->ordered_seen <= MOST_KEPT && latest->origin != comer->step->origin)
        return false;
    return covers(comer, &entry->node.bytes) || wr_same_bytes(&entry->access, comer->access);
}

static bool declared_by_host(const wr_step *step)
{
    return step->declared && step->sequence->is_host;
}

static void report_pair(newcomer *comer, const record *entry, const wr_step *other)
{
    wr_party earlier = {other, wr_deed_of(entry->access.mode), entry->access.item, NULL};
    wr_party later = {comer->step, comer->frees ? WR_DEED_FREES : wr_deed_of(comer->access->mode),
                      comer->access->item, NULL};
    bool in_turn = comer->frees || other->time < comer->step->time;
    wr_span common;

    if ((declared_by_host(other) && declared_by_host(comer->step)) ||
        !wr_accesses_meet(&entry->access, comer->access, &common))
        return;
    comer->races = comer->is_trial ? MOST_RACES : comer->races + 1;
    if (!comer->is_trial)
        wr_finding_add(comer->frees ? WR_FLAW_EARLY_FREE : WR_FLAW_RACE,
                       in_turn ? &earlier : &later, in_turn ? &later : &earlier, comer->allocation,
                       common);
}

static void visit(newcomer *comer, record *entry)
{
    const wr_step *other = unordered_step(entry, comer->step);

    if (other != NULL) {
        report_pair(comer, entry, other);
    } else if (replaces(comer, entry)) {
        entry->next_replaced = comer->replaced;
        comer->replaced = entry;
    }
}

/* Returns whether all of the subtree is known to be before the newcomer. Its memo then says so, and
 * whatever follows the newcomer passes over it, unless to replace records. */
static bool visit_subtree(newcomer *comer, wr_node *node)
{
    if (node == NULL)
        return true;

    const wr_step *step = comer->step, *latest = latest_of(record_of(node));
    bool settled = wr_memo_is_before(node->memo, step);
    bool seeks_replaced =
        comer->may_replace && (comer->ordered_seen <= MOST_KEPT || covers(comer, &node->cover));
    if ((settled && !seeks_replaced) || comer->races >= MOST_RACES ||
        !wr_bounds_may_meet(&node->cover, &comer->bounds))
        return settled;

    settled = visit_subtree(comer, node->left);
    if (wr_bounds_may_meet(&node->bytes, &comer->bounds))
        visit(comer, record_of(node));
    settled = visit_subtree(comer, node->right) && settled && latest->time <= step->time &&
              wr_step_is_before(latest, step);
    if (settled && !step->sequence->is_host)
        node->memo = (wr_memo){step->time, step->sequence->number};
    return settled;
}

static void judge(newcomer *comer)
{
    const wr_allocation *allocation = comer->allocation;
    const wr_access *access = comer->access;
    wr_span bytes = {access->shape.start, access->shape.start + access->shape.width};
    wr_party use = {comer->step, comer->frees ? WR_DEED_FREES : wr_deed_of(access->mode),
                    access->item, NULL};

    /* A pool's pinned memory is ready when the call returns. */
    if (allocation->origin == WR_ORIGIN_POOL && allocation->kind != WEIR_MEMORY_PINNED &&
        !wr_step_is_before(allocation->allocated, comer->step))
        wr_finding_add(WR_FLAW_EARLY_USE, WR_PARTY(allocation->allocated, WR_DEED_ALLOCATES), &use,
                       allocation, bytes);
    if (allocation->freed != NULL && !wr_step_is_before(comer->step, allocation->freed))
        wr_finding_add(WR_FLAW_EARLY_FREE, &use, WR_PARTY(allocation->freed, WR_DEED_FREES),
                       allocation, bytes);
    for (wr_mode mode = 0; mode < WR_MODES; mode++)
        if (mode != access->mode || mode == WR_MODE_WRITE)
            visit_subtree(comer, tree_for(comer, mode)->root);
}

static newcomer newcomer_of(wr_step *step, const wr_access *access)
{
    wr_allocation *allocation = wr_allocation_at(access->shape.start, step->time);

    return (newcomer){.step = step,
                      .allocation = allocation != NULL ? allocation : &wr_elsewhere,
                      .access = access,
                      .bounds = wr_bounds_of(&access->shape)};
}

static record *find_record(const newcomer *comer, uint64_t rank)
{
    wr_node *node = wr_tree_find(tree_for(comer, comer->access->mode), comer->bounds.start, rank);

    return node != NULL ? record_of(node) : NULL;
}

/* The pool lends a graph its blocks for good, but they are allocated only within a launch. */
static void judge_graphs_block(const wr_step *step, const wr_access *access)
{
    wr_span bytes = {access->shape.start, access->shape.start + access->shape.width};
    wr_party use = {step, wr_deed_of(access->mode), access->item, NULL};
    wr_extent extent;

    if (!wr_extent_find((const void *)bytes.start, &extent) || extent.origin != WR_ORIGIN_POOL ||
        extent.kind != WEIR_MEMORY_DEVICE)
        return;

    const wr_allocation *freed = wr_allocation_freed_at(bytes.start, step->time);
    if (freed != NULL)
        wr_finding_add(WR_FLAW_AFTER_FREE, WR_PARTY(freed->freed, WR_DEED_FREES), &use, freed,
                       bytes);
    else
        wr_finding_add(WR_FLAW_POOL_GAP, &use, NULL, NULL, bytes);
}

void wr_history_add(wr_step *step, const wr_access *access)
{
    newcomer comer = newcomer_of(step, access);
    /* A range that grows leaves its records side by side in the tree, and so in the cache. */
    uint64_t rank = wr_mix(wr_mix((uintptr_t)step->sequence) + step->origin) + comer.bounds.end +
                    (comer.bounds.width << 24);
    record *own = find_record(&comer, rank);

    if (comer.allocation == &wr_elsewhere)
        judge_graphs_block(step, access);
    if (own != NULL && latest_of(own)->sequence == step->sequence &&
        wr_same_bytes(&own->access, access))
        comer.own = own;
    /* An older open step could race with what is replaced, and yet be before this one. */
    comer.may_replace = access->mode == WR_MODE_WRITE && step->time == wr_oldest_open_time();
    judge(&comer);
    for (record *entry = comer.replaced, *next; entry != NULL; entry = next) {
        next = entry->next_replaced;
        record_destroy(entry);
    }
    if (comer.own == NULL) {
        record_create(&comer, rank);
        return;
    }
    comer.own->access.item = access->item;
    record_add_step(comer.own, step);
}

void wr_history_judge(wr_step *step, const wr_access *access)
{
    newcomer comer = newcomer_of(step, access);

    judge(&comer);
}

bool wr_history_conflicts(wr_step *step, const wr_access *access)
{
    newcomer comer = newcomer_of(step, access);

    comer.is_trial = true;
    judge(&comer);
    return comer.races != 0;
}

wr_mask *wr_history_open_mask(wr_step *step, const wr_access *bytes)
{
    wr_access masked = *bytes;
    newcomer comer = newcomer_of(step, &masked);
    uint64_t rank = wr_mix(wr_mix(step->origin + wr_thread_id()) + wr_latest_work_time());
    const record *own = find_record(&comer, rank);

    if (own != NULL)
        return wr_mask_retain(own->access.mask);
    masked.mask = wr_mask_new();
    if (masked.mask != NULL)
        record_create(&comer, rank);
    return masked.mask;
}

bool wr_history_judge_free(wr_allocation *allocation, wr_bounds bytes, wr_step *freed)
{
    wr_access whole = wr_access_flat(bytes.start, bytes.width, WR_MODE_WRITE);
    newcomer comer = {
        .step = freed, .allocation = allocation, .access = &whole, .bounds = bytes, .frees = true};

    judge(&comer);
    return comer.races != 0;
}

static bool lies_within(wr_node *node, void *bounds)
{
    return holds(bounds, &node->bytes);
}

void wr_history_forget(wr_bounds bytes)
{
    wr_search search = {bytes, UINT64_MAX, lies_within, &bytes};

    for (wr_mode mode = 0; mode < WR_MODES; mode++)
        for (wr_node *node; (node = wr_tree_search(&wr_elsewhere.records[mode], &search));)
            record_destroy(record_of(node));
}

static void clear(wr_tree *tree)
{
    for (wr_node *node; (node = wr_tree_overlap(tree, wr_bounds_flat(0, UINTPTR_MAX)));)
        record_destroy(record_of(node));
}

/* A sync ends many records of a few trees, so those are settled once. */
static void prune_records(void)
{
    wr_tree *unsettled[8];
    size_t count = 0;

    for (wr_step *step; (step = wr_step_next_expired()) != NULL; wr_step_release(step))
        WR_LIST_EACH (node, &step->records) {
            record *entry = WR_CONTAINER(node, record, in_latest);

            if (!entry->tree->root->is_stale) {
                if (count == WR_COUNT(unsettled))
                    wr_tree_settle(unsettled[--count]);
                unsettled[count++] = entry->tree;
            }
            wr_tree_detach(entry->tree, &entry->node);
            record_free(entry);
        }
    while (count != 0)
        wr_tree_settle(unsettled[--count]);
}

void wr_history_prune(void)
{
    prune_records();
    for (wr_allocation *allocation; (allocation = wr_allocation_next_expired()) != NULL;)
        for (wr_mode mode = 0; mode < WR_MODES; mode++)
            clear(&allocation->records[mode]);
}
