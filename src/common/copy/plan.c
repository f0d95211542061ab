#include "common/copy/plan.h"

/* Measured on NVIDIA's H100 and H200 over PCIe 5. AMD's GPUs get the same values, unmeasured. */
const wr_thresholds wr_threshold = {
    /* On the device, the vendor loses half its rate to strides and a third to misalignment, and
     * pays for each row. Below both of these, starting the work is all that counts. */
    .device_bytes = WR_MIB,
    .device_rows = 1024,

    /* Costs on the link, as the bytes that would cross it in that time. A copy engine takes at
     * least this for a row, */
    .link_row_bytes = 64,
    /* and this for one that it must merge into a 4-byte word of device memory. */
    .link_tiny_row_bytes = 512,
    /* A kernel starts this much later than a copy engine, */
    .link_launch_bytes = 192 * WR_KIB,
    /* and each further vendor call adds this. */
    .link_call_bytes = 128 * WR_KIB,
    /* Enough to fill the link. More would only take the place of the program's kernels. */
    .link_blocks_per_unit = 1,

    /* The vendor's 2D memset starts sooner than a kernel but pays for each row, */
    .memset_rows = 4096,
    /* which stops mattering at this width. */
    .memset_row_bytes = 4 * WR_KIB,

    /* One core copies this much in the time that a kernel takes to start and cross the link. */
    .idle_host_bytes = 256 * WR_KIB,
    /* And the host's threads this much, in the time of a trip to the device and back. */
    .busy_host_bytes = 2 * WR_MIB,
    /* More of the vendor's calls take longer than most kernels that they would avoid. */
    .busy_calls = 1024,

    /* Fewer boxes are planned as fast as they are recognised. */
    .repeat_boxes = 4,
    /* A larger fill outlasts the start of a kernel of its own, which is faster for odd addresses.
     */
    .table_fill_elements = 256 * WR_KIB,

    /* A batch item that crosses the link and outlasts a few vendor calls goes to a copy engine. */
    .batch_link_bytes = 512 * WR_KIB,
    /* One with rows gains less there, and a launch of its own would leave the link idle. */
    .batch_link_box_bytes = 4 * WR_MIB,
    /* Larger contiguous items would need more list entries than a place in a table costs. */
    .batch_span_bytes = 512 * WR_KIB,
    /* One block copies each box of a list, so a large one would hold up the rest. */
    .batch_list_bytes = 64 * WR_KIB,
    /* Small pageable items share buffers of this size, and downloads share one wait for each. */
    .batch_arena_bytes = 4 * WR_MIB,

    /* In rows of this many small elements, shifting whole words makes up for the slow partial
     * words at the ends. It takes three times as many where the destination has gaps. */
    .word_row_elements = 48,
    /* A fill by elements has no partial words, which stops mattering in rows of more than this. */
    .fill_row_elements = 64,
    /* From this width, it pays to go by whole cache lines. */
    .line_row_bytes = 2 * WR_KIB,

    /* Each chunk costs a vendor call and an event, while the first and last overlap nothing. */
    .min_chunk_bytes = 256 * WR_KIB,
    /* The device is slow on lines that a core's own cache holds; a ring of these outgrows those. */
    .max_chunk_bytes = 8 * WR_MIB,
    /* Bounds the buffer of a copy in two legs, at a size that hides the calls. */
    .two_leg_bytes = 8 * WR_MIB,
    /* A fill without kernels uploads this much in about the time of one doubling. */
    .seed_bytes = 64 * WR_KIB,

    /* One core is done with this by the time that sleeping threads have woken. */
    .parallel_bytes = 512 * WR_KIB,
    /* A thread's turn: long beside taking it, short beside a chunk. */
    .share_bytes = 64 * WR_KIB,
    /* A row costs the host a cache line, however narrow it is. */
    .row_cost_bytes = 64,
    /* The link is full by then. */
    .max_threads = 12,

    /* A destination this large will not stay in the cache, so reading it first is waste. */
    .uncached_bytes = 128 * WR_MIB,
    /* Uploads are staged past the cores' caches for the device's sake, from where the fence stops
     * showing to where the ring outgrows them anyway. */
    .uncached_upload_bytes = 32 * WR_KIB,
    .cached_upload_bytes = 64 * WR_MIB,
};

/* Work goes to a device that owns a side. HIP would move it to that device's null stream otherwise,
 * and the bytes would cross a link twice. NULL if neither reaches both. */
static const wr_traits *choose_device(const wr_transfer *transfer, const wr_parties *parties)
{
    const wr_side *dst = &transfer->dst;
    const wr_side *src = &transfer->src;

    if (dst->kind != WEIR_MEMORY_DEVICE)
        return parties->src;
    if (src->kind != WEIR_MEMORY_DEVICE || src->device == dst->device)
        return parties->dst;
    if (parties->home->forced == WR_FORCE_STAGED)
        return NULL;
    if (parties->src_reaches_dst && !(parties->dst_reaches_src && parties->dst == parties->home))
        return parties->src;
    return parties->dst_reaches_src ? parties->dst : NULL;
}

static bool is_host(const wr_side *side)
{
    return side->kind == WEIR_MEMORY_PAGEABLE || side->kind == WEIR_MEMORY_PINNED;
}

/* A device address that differs from the host's is known only for the device that registered it. */
static bool kernel_reaches(const wr_side *side, const wr_traits *traits)
{
    return traits->has_kernels && side->mapped &&
           (side->kernel_shift == 0 || side->device == traits->device);
}

/* HIP counts managed memory as the host's. */
static bool vendor_would_wait(const wr_side *dst, const wr_side *src, const wr_traits *traits)
{
    if (traits->is_amd)
        return dst->kind != WEIR_MEMORY_DEVICE && src->kind != WEIR_MEMORY_DEVICE;
    return is_host(dst) && is_host(src) && (traits->is_gpu || traits->forced == WR_FORCE_STAGED);
}

static wr_route plan_pageable(const wr_transfer *transfer, const wr_traits *traits)
{
    if (transfer->dst.kind == WEIR_MEMORY_PAGEABLE)
        return is_host(&transfer->src) ? WR_ROUTE_HOST : WR_ROUTE_STAGED;

    if (wr_box_rows(&transfer->box) == 1 &&
        wr_plan_is_plain(&transfer->dst, &transfer->src, transfer->box.width, traits))
        return WR_ROUTE_VENDOR;

    bool may_wait = wr_box_bytes(&transfer->box) > WR_UNWAITING_UPLOAD_BYTES;
    return may_wait && is_host(&transfer->dst) && traits->forced != WR_FORCE_STAGED
               ? WR_ROUTE_HOST
               : WR_ROUTE_STAGED;
}

static bool kernel_wins_on_device(const weir_copy3d *box, const wr_traits *traits)
{
    uintptr_t dst = (uintptr_t)box->dst;
    uintptr_t src = (uintptr_t)box->src;

    if (wr_box_rows(box) > 1)
        return box->depth > 1 || box->height >= wr_threshold.device_rows ||
               wr_box_bytes(box) >= wr_threshold.device_bytes ||
               !wr_vendor_copies_rows(box, traits);
    /* NVIDIA's copy is slow only where the addresses differ modulo 4. */
    return box->width >= wr_threshold.device_bytes &&
           (traits->is_amd ? (dst | src | box->width) % 16 : (dst ^ src) % 4) != 0;
}

static size_t all_strides(const weir_copy3d *box)
{
    return box->dst_pitch | box->src_pitch | (box->depth > 1 ? box->dst_slice | box->src_slice : 0);
}

/* HIP makes one transfer of each row unless the pitches are multiples of 4. */
static size_t vendor_transfers(const weir_copy3d *box, const wr_traits *traits)
{
    if (!wr_vendor_copies_rows(box, traits) || (traits->is_amd && all_strides(box) % 4 != 0))
        return wr_box_rows(box);
    if (box->depth == 1 || wr_vendor_takes_planes(box, traits))
        return 1;
    return wr_min(box->height, box->depth);
}

/* A kernel gains by packing narrow rows into few packets, so not if the host's side has gaps. It
 * loses a tenth of the link's rate, and half or more with small or partial words. */
static bool kernel_wins_on_link(const wr_transfer *transfer, const wr_traits *traits)
{
    const weir_copy3d *box = &transfer->box;
    bool writes_host = transfer->dst.kind == WEIR_MEMORY_PINNED;
    bool host_has_gaps = (writes_host && box->dst_pitch != box->width) ||
                         (transfer->src.kind == WEIR_MEMORY_PINNED && box->src_pitch != box->width);
    bool aligned =
        ((uintptr_t)box->dst | (uintptr_t)box->src | box->width | all_strides(box)) % 4 == 0;
    double width = (double)box->width;
    double rows = (double)wr_box_rows(box);

    double vendor_row = (double)wr_max(box->width, box->width < 4 && !writes_host && !host_has_gaps
                                                       ? wr_threshold.link_tiny_row_bytes
                                                       : wr_threshold.link_row_bytes);
    double kernel_row = (host_has_gaps ? vendor_row : width) * (aligned ? 1.1 : 2);
    return rows * kernel_row + (double)wr_threshold.link_launch_bytes <
           rows * vendor_row +
               (double)(vendor_transfers(box, traits) - 1) * (double)wr_threshold.link_call_bytes;
}

static wr_route plan_direct(const wr_transfer *transfer, const wr_traits *traits)
{
    const wr_side *dst = &transfer->dst;
    const wr_side *src = &transfer->src;
    bool kernel = kernel_reaches(dst, traits) && kernel_reaches(src, traits);
    if (kernel && traits->forced == WR_FORCE_KERNEL)
        return WR_ROUTE_KERNEL;
    if (vendor_would_wait(dst, src, traits))
        return kernel && traits->forced != WR_FORCE_STAGED ? WR_ROUTE_KERNEL : WR_ROUTE_BOUNCE;
    if (!kernel)
        return WR_ROUTE_VENDOR;
    bool wins = wr_side_is_local(dst, traits) && wr_side_is_local(src, traits)
                    ? kernel_wins_on_device(&transfer->box, traits)
                    : kernel_wins_on_link(transfer, traits);
    return wins ? WR_ROUTE_KERNEL : WR_ROUTE_VENDOR;
}

/* Not on the host backend, where it would hide a missing wait. */
static bool is_host_when_idle(const wr_transfer *transfer, const wr_parties *parties)
{
    const wr_traits *traits = parties->home;

    return traits->is_gpu && traits->forced <= WR_FORCE_VENDOR && is_host(&transfer->dst) &&
           is_host(&transfer->src) &&
           (transfer->src.kind == WEIR_MEMORY_PAGEABLE ||
            wr_box_bytes(&transfer->box) <= (parties->others_busy ? wr_threshold.busy_host_bytes
                                                                  : wr_threshold.idle_host_bytes));
}

/* On the device the vendor's copy is a kernel too, but over a link it is a copy engine's (R10). */
static wr_plan plan_on(const wr_transfer *transfer, const wr_traits *worker, bool others_busy)
{
    wr_plan plan = {.route = plan_direct(transfer, worker), .device = worker->device};

    plan.minds_busy = plan.route == WR_ROUTE_KERNEL && worker->forced == WR_FORCE_NOTHING &&
                      wr_crosses_link(&transfer->dst, &transfer->src) &&
                      vendor_transfers(&transfer->box, worker) <= wr_threshold.busy_calls;
    if (plan.minds_busy && others_busy)
        plan.route = vendor_would_wait(&transfer->dst, &transfer->src, worker) ? WR_ROUTE_BOUNCE
                                                                               : WR_ROUTE_VENDOR;
    return plan;
}

wr_plan wr_plan_copy(const wr_transfer *transfer, const wr_parties *parties)
{
    const wr_traits *worker = choose_device(transfer, parties);
    wr_plan plan = {.route = WR_ROUTE_RELAY, .device = parties->home->device};

    if (transfer->dst.kind == WEIR_MEMORY_PAGEABLE || transfer->src.kind == WEIR_MEMORY_PAGEABLE)
        plan.route = plan_pageable(transfer, parties->home);
    else if (worker != NULL)
        plan = plan_on(transfer, worker, parties->others_busy);
    plan.route_if_idle = is_host_when_idle(transfer, parties) ? WR_ROUTE_HOST : plan.route;
    return plan;
}

wr_route wr_plan_fill(const wr_fill *fill, const wr_traits *traits)
{
    const weir_copy3d *box = &fill->box;

    if (fill->dst.kind == WEIR_MEMORY_PAGEABLE)
        return WR_ROUTE_HOST;
    if (!kernel_reaches(&fill->dst, traits))
        return fill->pattern.size == 1 ? WR_ROUTE_VENDOR : WR_ROUTE_DOUBLE;
    if (fill->pattern.size > 1 || traits->forced == WR_FORCE_KERNEL || box->depth > 1 ||
        (box->height > 1 && !wr_vendor_takes_rows(box)))
        return WR_ROUTE_KERNEL;
    return fill->dst.kind != WEIR_MEMORY_PINNED && box->height >= wr_threshold.memset_rows &&
                   box->width < wr_threshold.memset_row_bytes
               ? WR_ROUTE_KERNEL
               : WR_ROUTE_VENDOR;
}

size_t wr_plan_batch_limit(const wr_side *dst, const wr_side *src, const wr_traits *traits)
{
    bool dst_local = wr_side_is_local(dst, traits);
    bool src_local = wr_side_is_local(src, traits);

    if (!kernel_reaches(dst, traits) || !kernel_reaches(src, traits) ||
        (dst->kind == WEIR_MEMORY_DEVICE && !dst_local) ||
        (src->kind == WEIR_MEMORY_DEVICE && !src_local))
        return 0;
    return dst_local && src_local ? WR_GIB : wr_threshold.batch_link_bytes;
}

size_t wr_plan_chunk(size_t bytes)
{
    size_t chunk = wr_threshold.min_chunk_bytes;

    while (chunk < wr_threshold.max_chunk_bytes && chunk * WR_RING_SLOTS < bytes)
        chunk *= 2;
    return chunk;
}

wr_cpu_mode wr_plan_cpu(const weir_copy3d *box, bool staging)
{
    size_t bytes = wr_box_bytes(box);
    bool uncached = staging ? bytes >= wr_threshold.uncached_upload_bytes &&
                                  bytes < wr_threshold.cached_upload_bytes
                            : bytes >= wr_threshold.uncached_bytes;

    return (wr_cpu_mode){.shared =
                             wr_box_rows(box) > wr_threshold.parallel_bytes / wr_plan_row_cost(box),
                         .uncached = uncached && box->width >= wr_threshold.line_row_bytes};
}
