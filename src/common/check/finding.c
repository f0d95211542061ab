#include "common/check/finding.h"

#include "common/base/error.h"
#include "common/base/file.h"
#include "common/base/loader.h"
#include "common/check/heap.h"
#include "common/check/options.h"

#include <pthread.h>
#include <search.h>

/* Under the checker's lock. */
static void *seen_addresses;
static wr_finding *noted, **noted_end = &noted;

/* An optimiser copies a call when it unrolls or inlines, so reports are also told apart by source
 * position. */
static pthread_mutex_t publishing = PTHREAD_MUTEX_INITIALIZER;
static void *seen_positions;
static atomic_size_t tallies[WR_TALLIES];
static atomic_bool aborts;

static int compare_keys(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

/* Adds a hash of a finding to a set; false if it was there. Two calls are one finding whichever of
 * them comes first, though the flaw then has another name. */
static bool is_new(void **set, wr_flaw flaw, const uint64_t parties[2], uint64_t memory)
{
    bool by_turn = wr_flaw_lacks_wait(flaw) || flaw == WR_FLAW_AFTER_FREE;
    uint64_t hash = wr_mix(wr_mix(parties[0]) + wr_mix(parties[1]) + (by_turn ? 0 : flaw + 1));
    void *key = (void *)(uintptr_t)(hash + memory);

    return tfind(key, set, compare_keys) == NULL &&
           wr_check_allocated(tsearch(key, set, compare_keys) != NULL);
}

static uint64_t identity_of(const wr_party *party)
{
    if (party == NULL)
        return 0;
    return party->step->origin + (party->thread != NULL ? (uintptr_t)party->thread->site : 0);
}

/* The sample that is nearest to `address`, among those whose place in the code may have touched it.
 */
static const wr_kernel_access *sample_for(const wr_party *party, uintptr_t address)
{
    const wr_step *step = party->step;
    const wr_kernel_access *best = NULL;
    size_t least = SIZE_MAX;

    for (size_t i = 0; i < step->samples.count; i++) {
        const wr_sample *sample = &step->samples.items[i];
        uintptr_t at = sample->access.address;
        size_t distance = wr_max(at, address) - wr_min(at, address);

        if (wr_deed_of(sample->mode) == party->deed && address >= sample->bytes.start &&
            address < sample->bytes.end && distance < least) {
            best = &sample->access;
            least = distance;
        }
    }
    return best;
}

static void take_witness(wr_witness *witness, const wr_party *party, wr_span bytes)
{
    const wr_step *step = party->step;
    const wr_sequence *sequence = step->sequence;
    const wr_kernel_access *thread =
        party->thread != NULL ? party->thread : sample_for(party, bytes.start);

    *witness = (wr_witness){.call = step->call,
                            .stack = step->stack,
                            .deed = party->deed,
                            .item = party->item,
                            .kernel = step->kernel != NULL ? wr_name_copy(step->kernel) : NULL,
                            .stream = sequence->name != NULL ? wr_name_copy(sequence->name) : NULL,
                            .label = sequence->label,
                            .on_host = sequence->is_host,
                            .lasting = step->lasting,
                            .has_thread = thread != NULL,
                            .code = wr_kernel_code_retain(step->code)};
    if (thread != NULL) {
        witness->thread = *thread;
        witness->thread_is_example =
            party->thread == NULL &&
            (thread->address >= bytes.end || thread->address + thread->size <= bytes.start);
    }
}

static void take_memory(wr_finding *finding, const wr_allocation *allocation)
{
    finding->memory = (wr_extent){.base = (char *)allocation->node.bytes.start,
                                  .size = allocation->node.bytes.width,
                                  .kind = allocation->kind,
                                  .device = allocation->device,
                                  .origin = allocation->origin};
    finding->allocator.call = allocation->allocated->call;
    finding->allocator.stack = allocation->allocated->stack;
}

wr_finding *wr_finding_add(wr_flaw flaw, const wr_party *first, const wr_party *second,
                           const wr_allocation *allocation, wr_span bytes)
{
    bool is_weirs = allocation != NULL && allocation != &wr_elsewhere;
    uint64_t memory = is_weirs ? wr_mix((uintptr_t)allocation->allocated->stack) : 0;

    /* The leaks of one place are one finding. */
    if (is_weirs && flaw != WR_FLAW_LEAK)
        memory += allocation->sibling;
    /* Waits fail once a device is lost, so the order that they would have given is missing. */
    if (!wr_flaw_is_wanted(flaw) || atomic_load(&wr_check_gave_up) ||
        (wr_flaw_lacks_wait(flaw) && atomic_load(&wr_lost_devices) != 0) ||
        !is_new(&seen_addresses, flaw, (uint64_t[]){identity_of(first), identity_of(second)},
                memory))
        return NULL;

    wr_finding *finding = wr_check_alloc(sizeof(*finding));
    if (finding == NULL)
        return NULL;
    *finding = (wr_finding){.flaw = flaw,
                            .party_count = second != NULL ? 2 : 1,
                            .within_one_call = second != NULL && second->step == first->step,
                            .bytes = bytes,
                            .memory_identity = memory};
    take_witness(&finding->parties[0], first, bytes);
    if (second != NULL)
        take_witness(&finding->parties[1], second, bytes);
    if (is_weirs)
        take_memory(finding, allocation);
    *noted_end = finding;
    noted_end = &finding->next;
    return finding;
}

wr_finding *wr_findings_take(void)
{
    wr_finding *list = noted;

    noted = NULL;
    noted_end = &noted;
    return list;
}

static bool any_is_suppressed(const wr_positions *positions)
{
    for (const wr_position *at = positions->at; at < positions->at + positions->count; at++) {
        const char *slash = at->file != NULL ? strrchr(at->file, '/') : NULL;

        if (wr_name_is_suppressed(at->function) || wr_name_is_suppressed(at->file) ||
            (slash != NULL && wr_name_is_suppressed(slash + 1)))
            return true;
    }
    return false;
}

static void locate(wr_witness *witness)
{
    const wr_stack *stack = witness->stack;
    char *readable = wr_demangle(witness->kernel);

    if (readable != NULL) {
        free(witness->kernel);
        witness->kernel = readable;
    }
    for (size_t i = 0; stack != NULL && i < WR_STACK_FRAMES && stack->sites[i] != NULL; i++)
        if (!wr_positions_add(&witness->callers, stack->sites[i], NULL))
            break;
    if (witness->has_thread && witness->thread.site != NULL)
        wr_positions_add(&witness->in_kernel, witness->thread.site, witness->code);
}

/* The lines of a kernel tell its findings apart, but not its races with other calls. */
static uint64_t position_key(const wr_finding *finding, const wr_witness *party)
{
    const wr_position *call = &party->callers.at[0];
    uint64_t key = wr_position_identity(call) + (uint64_t)call->column;

    if (party->kernel != NULL)
        key += wr_mix_text(party->kernel);
    if (finding->party_count == 1 || finding->within_one_call)
        for (size_t i = 0; i < party->in_kernel.count; i++)
            key = wr_mix(key) + wr_position_identity(&party->in_kernel.at[i]);
    return key;
}

static void publish(wr_finding *finding)
{
    uint64_t keys[2] = {0};

    for (size_t i = 0; i < finding->party_count; i++) {
        wr_witness *party = &finding->parties[i];

        locate(party);
        if (wr_name_is_suppressed(party->kernel) || any_is_suppressed(&party->callers) ||
            any_is_suppressed(&party->in_kernel))
            return;
        keys[i] = position_key(finding, party);
    }
    if (!is_new(&seen_positions, finding->flaw, keys, finding->memory_identity))
        return;
    locate(&finding->allocator);
    finding->allocator.callers.count =
        wr_min(finding->allocator.callers.count, WR_MOST_POSITIONS / 2);
    wr_report_print(finding);
    atomic_fetch_add(&tallies[wr_flaw_tally(finding->flaw)], 1);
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
            wr_kernel_code_release(finding->parties[i].code);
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

    for (size_t i = 0; i < WR_TALLIES; i++)
        count += atomic_load(&tallies[i]);
    return count;
}

void wr_findings_summarise(uint64_t operations, bool work_is_pending)
{
    static const char *const names[WR_TALLIES] = {"races", "lifetime errors", "bad addresses",
                                                  "others"};
    size_t count = wr_findings_count();
    char summary[320];
    wr_text_buffer text = wr_text_in(summary, sizeof(summary));

    wr_text_add(&text, "weir: check summary: %zu finding%s in %ju operation%s", count,
                count == 1 ? "" : "s", (uintmax_t)operations, operations == 1 ? "" : "s");
    for (size_t i = 0; count != 0 && i < WR_TALLIES; i++)
        if (i != WR_OTHERS || atomic_load(&tallies[i]) != 0)
            wr_text_add(&text, "%s%s: %zu", i == 0 ? " (" : ", ", names[i],
                        atomic_load(&tallies[i]));
    wr_print_stderr("%s%s%s%s\n", summary, count != 0 ? ")" : "",
                    work_is_pending ? "; incomplete, as work was still pending" : "",
                    atomic_load(&wr_check_gave_up) ? "; incomplete, for lack of memory" : "");
}
