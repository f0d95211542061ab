#include "common/check/report.h"

#include "common/base/file.h"
#include "common/check/site.h"

#include <inttypes.h>

static const char *const headlines[] = {
    [WR_FLAW_RACE] = "race: two accesses to the same bytes have no order",
    [WR_FLAW_EARLY_FREE] = "early free: a free is not ordered after a use",
    [WR_FLAW_EARLY_USE] = "use before allocation: a use is not ordered after the allocation",
    [WR_FLAW_AFTER_FREE] = "use after free: memory is used after it was freed",
    [WR_FLAW_OVERLAP] = "race: parts of one copy overlap, and run in no order",
    [WR_FLAW_OUT_OF_BOUNDS] = "out of bounds: an access leaves its allocation",
    [WR_FLAW_WILD] =
        "bad address: a kernel touches pageable memory, or none, outside any allocation",
    [WR_FLAW_POOL_GAP] = "use after free: pool memory is used while it is not allocated"};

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

static void add_party(wr_text_buffer *text, const char *heading, const wr_witness *party)
{
    static const char *const deeds[] = {[WR_DEED_READS] = "reads",
                                        [WR_DEED_WRITES] = "writes",
                                        [WR_DEED_UPDATES] = "updates atomically",
                                        [WR_DEED_ALLOCATES] = "allocates",
                                        [WR_DEED_FREES] = "frees",
                                        [WR_DEED_USES] = "is given the address"};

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
    wr_text_add(text, "\n          at ");
    wr_site_describe(party->site, text);
    wr_text_add(text, "\n");
}

static void add_memory(wr_text_buffer *text, const wr_finding *finding)
{
    static const char *const kinds[] = {[WEIR_MEMORY_PAGEABLE] = "pageable",
                                        [WEIR_MEMORY_PINNED] = "pinned",
                                        [WEIR_MEMORY_DEVICE] = "device",
                                        [WEIR_MEMORY_MANAGED] = "managed"};
    const wr_extent *memory = &finding->memory;
    uintptr_t base = (uintptr_t)memory->base;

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
    wr_text_add(text, "\n          from %s at ", finding->allocator.call);
    wr_site_describe(finding->allocator.site, text);
    wr_text_add(text, "\n");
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
    wr_text_add(text, "\n          (weir_%s on an event recorded after the first, or weir_%s)",
                second->on_host ? "event_sync" : "stream_wait_event",
                second->on_host ? "stream_sync" : "stream_wait_stream");
}

static void add_mend(wr_text_buffer *text, const wr_finding *finding)
{
    wr_text_add(text, "  mend:   ");
    switch (finding->flaw) {
    case WR_FLAW_RACE:
    case WR_FLAW_EARLY_FREE:
    case WR_FLAW_EARLY_USE:
        add_missing_wait(text, &finding->parties[0], &finding->parties[1]);
        break;
    case WR_FLAW_AFTER_FREE:
    case WR_FLAW_POOL_GAP:
        wr_text_add(text,
                    "free the memory after its last use, on a stream that waits for that use");
        break;
    case WR_FLAW_OVERLAP:
        wr_text_add(text, "make the ranges disjoint, or copy in two calls on one stream");
        break;
    case WR_FLAW_OUT_OF_BOUNDS:
        wr_text_add(text, "check the index, or the size that was allocated");
        break;
    case WR_FLAW_WILD:
        wr_text_add(text,
                    "check the index, and give kernels only device, managed or pinned memory");
        break;
    }
    wr_text_add(text, "\n");
}

void wr_report_print(const wr_finding *finding)
{
    /* Room for the nine names that a report can hold. Not on the stack, which may be a fiber's. */
    static char buffer[10 * WR_ESCAPED_NAME_BYTES];
    wr_text_buffer text = wr_text_in(buffer, sizeof(buffer));

    wr_text_add(&text, "weir: %s\n", headlines[finding->flaw]);
    add_party(&text, finding->party_count > 1 ? "first:" : "access:", &finding->parties[0]);
    if (finding->party_count > 1)
        add_party(&text, "second:", &finding->parties[1]);
    add_memory(&text, finding);
    add_mend(&text, finding);
    wr_print_stderr("%s", buffer);
}
