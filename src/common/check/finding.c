#include "common/check/finding.h"

#include "common/base/error.h"
#include "common/base/file.h"
#include "common/check/checker.h"
#include "common/check/heap.h"
#include "common/check/report.h"
#include "common/check/site.h"

#include <pthread.h>

/* Keys are 64-bit hashes of pairs, and 0 is an empty slot. */
typedef struct key_set {
    uint64_t *slots;
    size_t count, capacity;
} key_set;

typedef enum tally { RACES, LIFETIMES, BAD_ADDRESSES, TALLIES } tally;

atomic_bool wr_check_gave_up;

/* Under the checker's lock. */
static key_set seen_addresses;
static wr_finding *noted, **noted_end = &noted;

/* An optimiser copies a call when it unrolls or inlines, so reports are also told apart by source
 * position. */
static pthread_mutex_t publishing = PTHREAD_MUTEX_INITIALIZER;
static key_set seen_positions;
static atomic_size_t tallies[TALLIES];
static atomic_bool aborts;

void wr_check_give_up(void)
{
    if (!atomic_exchange(&wr_check_gave_up, true))
        wr_print_stderr(
            "weir: the checker has run out of memory and reports nothing from here on\n");
}

static uint64_t *slot_of(const key_set *set, uint64_t key)
{
    size_t at = key & (set->capacity - 1);

    while (set->slots[at] != 0 && set->slots[at] != key)
        at = (at + 1) & (set->capacity - 1);
    return &set->slots[at];
}

static bool set_has(const key_set *set, uint64_t key)
{
    return set->count != 0 && *slot_of(set, key) == key;
}

/* False if the key was there. */
static bool set_add(key_set *set, uint64_t key)
{
    if (set_has(set, key))
        return false;
    if (2 * set->count >= set->capacity) {
        key_set grown = {NULL, set->count, wr_max(2 * set->capacity, 64)};

        grown.slots = calloc(grown.capacity, sizeof(*grown.slots));
        if (grown.slots == NULL) {
            wr_check_give_up();
            return true;
        }
        for (size_t i = 0; i < set->capacity; i++)
            if (set->slots[i] != 0)
                *slot_of(&grown, set->slots[i]) = set->slots[i];
        free(set->slots);
        *set = grown;
    }
    *slot_of(set, key) = key;
    set->count++;
    return true;
}

static uint64_t pair_key(uint64_t a, uint64_t b)
{
    return wr_mix(wr_mix(a < b ? a : b) + (a < b ? b : a)) | UINT64_C(1) << 63;
}

/* A flaw of a single call is told apart from a race of that call with itself. */
static uint64_t flaw_key(wr_flaw flaw, uint64_t first, uint64_t second)
{
    return pair_key(first, flaw >= WR_FLAW_OVERLAP ? flaw : second);
}

bool wr_finding_is_known(const void *site, const void *other_site)
{
    return set_has(&seen_addresses, pair_key((uintptr_t)site, (uintptr_t)other_site));
}

static wr_witness witness_of(const wr_party *party)
{
    const wr_step *step = party->step;
    const wr_sequence *sequence = step->sequence;

    return (wr_witness){.call = step->call,
                        .site = step->site,
                        .deed = party->deed,
                        .item = party->item,
                        .kernel = step->kernel != NULL ? wr_name_copy(step->kernel) : NULL,
                        .stream = sequence->name != NULL ? wr_name_copy(sequence->name) : NULL,
                        .label = sequence->label,
                        .on_host = sequence->is_host,
                        .lasting = step->lasting,
                        .declared = step->declared};
}

void wr_finding_add(wr_flaw flaw, const wr_party *first, const wr_party *second,
                    const wr_allocation *allocation, wr_span bytes)
{
    uintptr_t other_site = second != NULL ? (uintptr_t)second->step->site : 0;

    /* Waits fail once a device is lost, so the order that they would have given is missing. */
    if (flaw <= WR_FLAW_EARLY_USE && atomic_load(&wr_lost_devices) != 0)
        return;
    if (atomic_load(&wr_check_gave_up) ||
        !set_add(&seen_addresses, flaw_key(flaw, (uintptr_t)first->step->site, other_site)))
        return;

    wr_finding *finding = wr_check_alloc(sizeof(*finding));
    if (finding == NULL)
        return;
    *finding = (wr_finding){
        .flaw = flaw, .parties = {witness_of(first)}, .party_count = 1, .bytes = bytes};
    if (second != NULL)
        finding->parties[finding->party_count++] = witness_of(second);
    if (allocation != NULL && allocation != &wr_elsewhere) {
        finding->memory = (wr_extent){.base = (char *)allocation->node.start,
                                      .size = allocation->node.end - allocation->node.start,
                                      .kind = allocation->kind,
                                      .device = allocation->device,
                                      .origin = allocation->origin};
        finding->allocator =
            (wr_witness){.call = allocation->allocated->call, .site = allocation->allocated->site};
    }
    *noted_end = finding;
    noted_end = &finding->next;
}

wr_finding *wr_findings_take(void)
{
    wr_finding *list = noted;

    noted = NULL;
    noted_end = &noted;
    return list;
}

static tally tally_of(wr_flaw flaw)
{
    if (flaw == WR_FLAW_RACE || flaw == WR_FLAW_OVERLAP)
        return RACES;
    return flaw == WR_FLAW_OUT_OF_BOUNDS || flaw == WR_FLAW_WILD ? BAD_ADDRESSES : LIFETIMES;
}

static void publish(const wr_finding *finding)
{
    uint64_t second = finding->party_count > 1 ? wr_site_identity(finding->parties[1].site) : 0;

    if (!set_add(&seen_positions,
                 flaw_key(finding->flaw, wr_site_identity(finding->parties[0].site), second)))
        return;
    wr_report_print(finding);
    atomic_fetch_add(&tallies[tally_of(finding->flaw)], 1);
    if (atomic_load(&aborts)) {
        wr_print_stderr("weir: stopping at the first finding, as WEIR_CHECK=abort asks\n");
        abort();
    }
}

void wr_findings_publish(wr_finding *list)
{
    pthread_mutex_lock(&publishing);
    while (list != NULL) {
        wr_finding *finding = list;

        list = finding->next;
        publish(finding);
        for (size_t i = 0; i < finding->party_count; i++) {
            free(finding->parties[i].kernel);
            free(finding->parties[i].stream);
        }
        free(finding);
    }
    wr_sites_release();
    pthread_mutex_unlock(&publishing);
}

void wr_findings_set_abort(bool abort_at_first)
{
    atomic_store(&aborts, abort_at_first);
}

size_t wr_findings_count(void)
{
    size_t count = 0;

    for (size_t i = 0; i < TALLIES; i++)
        count += atomic_load(&tallies[i]);
    return count;
}

void wr_findings_summarise(uint64_t operations)
{
    static const char *const names[TALLIES] = {"races", "lifetime errors", "bad addresses"};
    size_t count = wr_findings_count();
    char line[256];
    wr_text_buffer text = wr_text_in(line, sizeof(line));

    wr_text_add(&text, "weir: check summary: %zu finding%s in %ju operation%s", count,
                count == 1 ? "" : "s", (uintmax_t)operations, operations == 1 ? "" : "s");
    for (size_t i = 0; count != 0 && i < TALLIES; i++)
        wr_text_add(&text, "%s%s: %zu%s", i == 0 ? " (" : ", ", names[i], atomic_load(&tallies[i]),
                    i == TALLIES - 1 ? ")" : "");
    wr_print_stderr("%s%s\n", line,
                    atomic_load(&wr_check_gave_up) ? "; incomplete, for lack of memory" : "");
}
