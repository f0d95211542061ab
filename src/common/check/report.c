#include "common/check/report.h"

#include "common/base/bytes.h"
#include "common/base/file.h"

#include <inttypes.h>

#define IN_KERNEL(flaw) (WR_FLAW_IN_KERNEL + WR_KERNEL_##flaw)
#define FREE_LATER "free the memory after its last use, on a stream that waits for that use"

static const struct wording {
    const char *word;
    wr_tally tally;
    const char *headline, *mend; /* no mend for those that lack a wait */
} wordings[WR_FLAWS] = {
    [WR_FLAW_OVERLAP] = {"races", WR_RACES, "race: parts of one copy overlap, and run in no order",
                         "make the ranges disjoint, or copy in two calls on one stream"},
    [WR_FLAW_RACE] = {"races", WR_RACES, "race: two accesses to the same bytes have no order",
                      NULL},
    [WR_FLAW_EARLY_FREE] = {"lifetimes", WR_LIFETIMES,
                            "early free: a free is not ordered after a use", NULL},
    [WR_FLAW_EARLY_USE] = {"lifetimes", WR_LIFETIMES,
                           "use before allocation: a use is not ordered after the allocation",
                           NULL},
    [WR_FLAW_AFTER_FREE] = {"lifetimes", WR_LIFETIMES,
                            "use after free: memory is used after it was freed", FREE_LATER},
    [WR_FLAW_POOL_GAP] = {"lifetimes", WR_LIFETIMES,
                          "use after free: pool memory is used while it is not allocated",
                          FREE_LATER},
    [WR_FLAW_OUT_OF_BOUNDS] = {"bounds", WR_BAD_ADDRESSES,
                               "out of bounds: an access leaves its allocation",
                               "check the index, or the size that was allocated"},
    [WR_FLAW_WILD] =
        {"bounds", WR_BAD_ADDRESSES,
         "bad address: a kernel touches pageable memory, or none, outside any allocation",
         "check the index, and give kernels only device, managed or pinned memory"},
    [WR_FLAW_NO_PEER] = {"peers", WR_BAD_ADDRESSES,
                         "no peer access: a kernel touches another device's memory",
                         "call weir_peer_enable first, or copy the data to the kernel's device"},
    [WR_FLAW_HOST_ON_DEVICE] = {"host-on-device", WR_BAD_ADDRESSES,
                                "bad address: the host touches device memory",
                                "copy the data to the host, or use pinned or managed memory"},
    [WR_FLAW_LEAK] = {"leaks", WR_LIFETIMES, "leak: memory is never freed",
                      "free it with weir_free or weir_free_async"},
    [WR_FLAW_UNSET_DOWNLOAD] =
        {"uninitialised-downloads", WR_OTHERS,
         "uninitialised memory: a copy brings the host bytes that were never set",
         "write all of them first, or copy fewer"},
    [IN_KERNEL(RACE)] = {"kernel-races", WR_RACES,
                         "race in a kernel: two threads touch the same bytes in no order",
                         "put __syncthreads or __syncwarp between them, or use atomics"},
    [IN_KERNEL(BARRIER)] = {"barriers", WR_OTHERS,
                            "divergent barrier: threads do not meet at the same barrier",
                            "move the barrier out of the branch, so that every thread reaches it"},
    [IN_KERNEL(
        SHARED_OVERRUN)] = {"shared-bounds", WR_BAD_ADDRESSES,
                            "out of bounds: an access leaves its shared memory",
                            "check the index, the array's size, or the launch's shared bytes"},
    [IN_KERNEL(MISALIGNED)] = {"alignment", WR_BAD_ADDRESSES,
                               "misaligned address: an access is not aligned as its type must be",
                               "pad the rows, or use a narrower type"},
    [IN_KERNEL(CAST)] = {"casts", WR_OTHERS, "bad cast: a floating value does not fit its integer",
                         "clamp the value first, or use an intrinsic such as __float2int_rz"},
    [IN_KERNEL(MASK)] = {"masks", WR_OTHERS,
                         "bad mask: a lane calls a warp function whose mask lacks it",
                         "name every calling lane in the mask, or keep the others out of the call"},
    [IN_KERNEL(UNINITIALISED)] = {"uninitialised", WR_OTHERS,
                                  "uninitialised memory: a kernel reads bytes that were never set",
                                  "fill the memory first, or check the index"}};

wr_tally wr_flaw_tally(wr_flaw flaw)
{
    return wordings[flaw].tally;
}

const char *wr_flaw_word(wr_flaw flaw)
{
    return wordings[flaw].word;
}

static void add_quoted(wr_text_buffer *text, const char *name)
{
    wr_text_add(text, "\"");
    wr_text_add_name(text, name);
    wr_text_add(text, "\"");
}

static void add_stream(wr_text_buffer *text, const wr_witness *party)
{
    if (party->on_host) {
        wr_text_add(text, "the host");
    } else if (party->stream != NULL) {
        wr_text_add(text, "stream ");
        add_quoted(text, party->stream);
    } else {
        wr_text_add(text, "%s", party->label.role == WR_ROLE_NULL ? "the " : "");
        wr_label_describe(&party->label, text);
    }
}

/* Ends the line that is open with the innermost. */
static void add_positions(wr_text_buffer *text, const wr_positions *positions)
{
    for (size_t i = 0; i < positions->count; i++) {
        wr_text_add(text, "%s", i == 0 ? " at " : "\n            called from ");
        wr_position_describe(&positions->at[i], text);
    }
    wr_text_add(text, "\n");
}

static void add_thread(wr_text_buffer *text, const wr_witness *party)
{
    weir_dim3 block = party->thread.block, thread = party->thread.thread;

    wr_text_add(text, "          in %sblock (%u,%u,%u), thread (%u,%u,%u)",
                party->thread_is_example ? "threads such as " : "", block.x, block.y, block.z,
                thread.x, thread.y, thread.z);
    add_positions(text, &party->in_kernel);
}

static void add_party(wr_text_buffer *text, const char *heading, const wr_witness *party,
                      bool with_callers)
{
    static const char *const deeds[] = {[WR_DEED_READS] = "reads",
                                        [WR_DEED_WRITES] = "writes",
                                        [WR_DEED_UPDATES] = "updates atomically",
                                        [WR_DEED_ALLOCATES] = "allocates",
                                        [WR_DEED_FREES] = "frees",
                                        [WR_DEED_USES] = "is given the address",
                                        [WR_DEED_RUNS] = "runs"};

    wr_text_add(text, "  %-8s", heading);
    if (party->item != WR_NO_ITEM)
        wr_text_add(text, "item %zu of ", party->item);
    wr_text_add(text, "%s", party->call);
    if (party->kernel != NULL) {
        wr_text_add(text, " of ");
        add_quoted(text, party->kernel);
    }
    wr_text_add(text, " %s", deeds[party->deed]);
    /* A call that was refused for its address has not named its stream yet. */
    if (party->deed != WR_DEED_USES) {
        wr_text_add(text, " on ");
        add_stream(text, party);
    }
    wr_text_add(text, "\n");
    if (party->has_thread)
        add_thread(text, party);
    if (with_callers) {
        wr_text_add(text, "         %s", party->has_thread ? " launched" : "");
        add_positions(text, &party->callers);
    }
}

static void add_memory(wr_text_buffer *text, const wr_finding *finding)
{
    static const char *const kinds[] = {[WEIR_MEMORY_PAGEABLE] = "pageable",
                                        [WEIR_MEMORY_PINNED] = "pinned",
                                        [WEIR_MEMORY_DEVICE] = "device",
                                        [WEIR_MEMORY_MANAGED] = "managed"};
    const wr_extent *memory = &finding->memory;
    uintptr_t base = (uintptr_t)memory->base;

    if (memory->size == 0 && finding->flaw >= WR_FLAW_IN_KERNEL &&
        (finding->detail[0] != '\0' || finding->bytes.start == finding->bytes.end))
        return;
    if (memory->size == 0) {
        wr_text_add(text, "  memory: %zu bytes at 0x%" PRIxPTR ", in no allocation of weir's\n",
                    (size_t)(finding->bytes.end - finding->bytes.start), finding->bytes.start);
        return;
    }
    wr_text_add(text, "  memory: bytes %td to %td of %zu bytes of %s memory at %p",
                (ptrdiff_t)(finding->bytes.start - base),
                (ptrdiff_t)(finding->bytes.end - 1 - base), memory->size, kinds[memory->kind],
                (void *)memory->base);
    if (memory->kind != WEIR_MEMORY_PINNED)
        wr_text_add(text, " on device %d", memory->device);
    wr_text_add(text, "\n");
    if (finding->flaw != WR_FLAW_LEAK) {
        wr_text_add(text, "          from %s", finding->allocator.call);
        add_positions(text, &finding->allocator.callers);
    }
}

/* The prefix of the runtime that a program calls in place of weir, or NULL. */
static const char *runtime_of(const wr_witness *first, const wr_witness *second)
{
    if (wr_starts_with(first->call, "hip") || wr_starts_with(second->call, "hip"))
        return "hip";
    return wr_starts_with(first->call, "cuda") || first->call[0] == '<' ? "cuda" : NULL;
}

static void add_missing_wait(wr_text_buffer *text, const wr_witness *first,
                             const wr_witness *second)
{
    wr_text_add(text, "before the second call, ");
    if (first->lasting) {
        wr_text_add(text, "wait for the host's access and call weir_check_host_end");
        return;
    }
    wr_text_add(text, "make ");
    add_stream(text, second);
    wr_text_add(text, " wait for ");
    add_stream(text, first);
    const char *runtime = runtime_of(first, second);
    if (runtime != NULL)
        wr_text_add(
            text, "\n          (%s%s on an event recorded after the first, or %sStreamSynchronize)",
            runtime, second->on_host ? "EventSynchronize" : "StreamWaitEvent", runtime);
    else
        wr_text_add(text, "\n          (weir_%s on an event recorded after the first, or weir_%s)",
                    second->on_host ? "event_sync" : "stream_wait_event",
                    second->on_host ? "stream_sync" : "stream_wait_stream");
}

void wr_report_print(const wr_finding *finding)
{
    /* Room for many of the longest names. Not on the stack, which may be a fiber's. */
    static char buffer[16 * WR_ESCAPED_NAME_BYTES];
    const struct wording *wording = &wordings[finding->flaw];
    wr_text_buffer text = wr_text_in(buffer, sizeof(buffer));
    const char *only = finding->flaw == WR_FLAW_LEAK || finding->parties[0].deed == WR_DEED_RUNS
                           ? "call:"
                           : "access:";

    wr_text_add(&text, "weir: %s\n", wording->headline);
    add_party(&text, finding->party_count > 1 ? "first:" : only, &finding->parties[0],
              !finding->within_one_call);
    if (finding->party_count > 1)
        add_party(&text, "second:", &finding->parties[1], true);
    add_memory(&text, finding);
    if (finding->detail[0] != '\0') {
        wr_text_add(&text, "  detail: ");
        wr_text_add_name(&text, finding->detail);
        wr_text_add(&text, "\n");
    }
    wr_text_add(&text, "  mend:   %s", wording->mend != NULL ? wording->mend : "");
    if (wording->mend == NULL)
        add_missing_wait(&text, &finding->parties[0], &finding->parties[1]);
    wr_print_stderr("%s\n", buffer);
}
