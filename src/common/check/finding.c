#include "common/check/finding.h"

#include "common/base/error.h"
#include "common/base/file.h"
#include "common/check/heap.h"
#include "common/check/site.h"

#include <pthread.h>
#include <search.h>

typedef enum tally { RACES, LIFETIMES, BAD_ADDRESSES, TALLIES } tally;

/* Under the checker's lock. */
static void *seen_addresses;
static wr_finding *noted, **noted_end = &noted;

/* An optimiser copies a call when it unrolls or inlines, so reports are also told apart by source
 * position. */
static pthread_mutex_t publishing = PTHREAD_MUTEX_INITIALIZER;
static void *seen_positions;
static atomic_size_t tallies[TALLIES];
static atomic_bool aborts;

static int compare_keys(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

/* Adds a hash of the two sites to a set; false if it was there. A flaw of a single call is told
 * apart from a race of that call with itself. */
static bool is_new(void **set, wr_flaw flaw, uint64_t first, uint64_t second)
{
    void *key =
        (void *)(uintptr_t)(wr_mix(first) + wr_mix(flaw >= WR_FLAW_OVERLAP ? flaw : second));

    return tfind(key, set, compare_keys) == NULL &&
           wr_check_allocated(tsearch(key, set, compare_keys) != NULL);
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
        !is_new(&seen_addresses, flaw, (uintptr_t)first->step->site, other_site))
        return;

    wr_finding *finding = wr_check_alloc(sizeof(*finding));
    if (finding == NULL)
        return;
    *finding = (wr_finding){
        .flaw = flaw, .parties = {witness_of(first)}, .party_count = 1, .bytes = bytes};
    if (second != NULL)
        finding->parties[finding->party_count++] = witness_of(second);
    if (allocation != NULL && allocation != &wr_elsewhere) {
        finding->memory = (wr_extent){.base = (char *)allocation->node.bytes.start,
                                      .size = allocation->node.bytes.width,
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

    if (!is_new(&seen_positions, finding->flaw, wr_site_identity(finding->parties[0].site), second))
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
