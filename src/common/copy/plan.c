#include "common/copy/plan.h"

/* Measured on NVIDIA's H100 over PCIe. AMD's GPUs get the same values, unmeasured. */
const wr_thresholds wr_threshold = {
    /* The vendor's device copy loses a quarter or more of its rate to misalignment. Below this the
     * launch is all that counts. */
    .misaligned_bytes = WR_MIB,
    /* A copy engine spends about as long on each row as the link does on this many bytes. Wider
     * rows stay with it, which leaves the compute units free. */
    .link_row_bytes = 256,
    /* With fewer rows than this, that cost is below a launch's. */
    .link_rows = 512,
    /* One vendor call a plane keeps the link busy only if a plane outlasts the call. */
    .link_plane_bytes = 512 * WR_KIB,
    /* The vendor's 2D memset also pays by the row, and is quicker to start than a kernel. */
    .memset_rows = 512,
    /* Up to here a pageable download is one trip through the vendor's own staging buffer. */
    .vendor_download_bytes = 64 * WR_KIB,
    /* One core copies this much in the time that a kernel takes to start and cross the link. */
    .idle_host_bytes = 128 * WR_KIB,
    /* A batch item that crosses the link and outlasts a vendor call is left to a copy engine. */
    .batch_link_bytes = 512 * WR_KIB,
    /* Larger contiguous items would need more list entries than a place in a table costs. */
    .batch_span_bytes = WR_MIB,
    /* One block copies each box of a list, so a large one would hold up the rest. */
    .batch_list_bytes = 64 * WR_KIB,
    /* Small pageable items share buffers of this size, and downloads share one wait for each. */
    .batch_arena_bytes = 4 * WR_MIB,
    /* From this width, shifting 16-byte words beats moving elements of up to four bytes. */
    .word_row_bytes = 48,
    /* From this width, it pays to idle a few threads so that warps store whole cache lines. */
    .line_row_bytes = 2 * WR_KIB,
    /* Enough to fill the link. More would only take the place of the program's kernels. */
    .link_blocks_per_unit = 2,
    /* Each chunk costs a vendor call and an event, while the first and last overlap nothing. */
    .min_chunk_bytes = 256 * WR_KIB,
    .max_chunk_bytes = 4 * WR_MIB,
    .chunks = 8,
    /* Bounds the buffer of a copy in two hops, at a size that hides the calls. */
    .hop_bytes = 8 * WR_MIB,
    /* A fill without kernels uploads this much in about the time of one doubling. */
    .seed_bytes = 64 * WR_KIB,
    /* One core is done with less by the time that sleeping threads have woken. */
    .crew_bytes = WR_MIB,
    /* A thread's turn: long beside taking it, short beside a chunk. */
    .share_bytes = 128 * WR_KIB,
    /* A row costs the host a cache line, however narrow it is. */
    .row_cost_bytes = 64,
    /* A destination this large will not stay in the cache, so reading it first is waste. */
    .uncached_bytes = 16 * WR_MIB,
    /* The link is full by then. */
    .max_threads = 12,
    /* Outlasts the gap between two chunks, so that threads sleep only between transfers. */
    .linger_ns = 200000,
};

const char *wr_route_name(wr_route route)
{
    static const char *const names[] = {
        [WR_ROUTE_VENDOR] = "vendor",  [WR_ROUTE_KERNEL] = "kernel", [WR_ROUTE_STAGED] = "staged",
        [WR_ROUTE_HOST] = "host",      [WR_ROUTE_BOUNCE] = "bounce", [WR_ROUTE_RELAY] = "relay",
        [WR_ROUTE_DOUBLE] = "doubling"};

    return names[route];
}

/* Work goes to a device that owns a side. HIP would move it to that device's null stream otherwise,
 * and the bytes would cross a link twice. */
int wr_plan_runner(const wr_transfer *transfer, int home, bool dst_reaches_src,
                   bool src_reaches_dst)
{
    const wr_side *dst = &transfer->dst;
    const wr_side *src = &transfer->src;

    if (dst->kind != WEIR_MEMORY_DEVICE)
        return src->kind == WEIR_MEMORY_DEVICE ? src->device : home;
    if (src->kind != WEIR_MEMORY_DEVICE || src->device == dst->device)
        return dst->device;
    if (src_reaches_dst && !(dst_reaches_src && dst->device == home))
        return src->device;
    return dst_reaches_src ? dst->device : WR_NO_RUNNER;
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
    const weir_copy3d *box = &transfer->box;

    if (transfer->dst.kind != WEIR_MEMORY_PAGEABLE) {
        bool may_wait = wr_box_bytes(box) > WR_UNWAITING_UPLOAD_BYTES;
        return may_wait && is_host(&transfer->dst) && traits->forced != WR_FORCE_STAGED
                   ? WR_ROUTE_HOST
                   : WR_ROUTE_STAGED;
    }
    if (is_host(&transfer->src))
        return WR_ROUTE_HOST;
    if (traits->forced <= WR_FORCE_VENDOR && wr_side_is_local(&transfer->src, traits) &&
        wr_box_rows(box) == 1 && box->width <= wr_threshold.vendor_download_bytes)
        return WR_ROUTE_VENDOR;
    return WR_ROUTE_STAGED;
}

static bool kernel_wins_on_device(const weir_copy3d *box)
{
    if (wr_box_rows(box) > 1)
        return true;
    return box->width >= wr_threshold.misaligned_bytes &&
           ((uintptr_t)box->dst | (uintptr_t)box->src | box->width) % 16 != 0;
}

static bool kernel_wins_on_link(const weir_copy3d *box, const wr_traits *traits)
{
    if (wr_box_rows(box) == 1)
        return false;
    if (!wr_vendor_takes_rows(box))
        return box->width < wr_threshold.link_plane_bytes;
    /* HIP makes one transfer of each row unless the pitches are multiples of 4. */
    if (traits->is_amd && (box->dst_pitch | box->src_pitch | box->dst_slice | box->src_slice) % 4)
        return box->width < wr_threshold.link_plane_bytes;
    if (box->depth > 1 && !wr_vendor_takes_planes(box, traits) &&
        box->width * box->height < wr_threshold.link_plane_bytes)
        return true;
    return box->width < wr_threshold.link_row_bytes && wr_box_rows(box) >= wr_threshold.link_rows;
}

wr_route wr_plan_copy(const wr_transfer *transfer, const wr_traits *traits)
{
    const wr_side *dst = &transfer->dst;
    const wr_side *src = &transfer->src;

    if (dst->kind == WEIR_MEMORY_PAGEABLE || src->kind == WEIR_MEMORY_PAGEABLE)
        return plan_pageable(transfer, traits);

    bool kernel = kernel_reaches(dst, traits) && kernel_reaches(src, traits);
    if (kernel && traits->forced == WR_FORCE_KERNEL)
        return WR_ROUTE_KERNEL;
    if (vendor_would_wait(dst, src, traits))
        return kernel && traits->forced != WR_FORCE_STAGED ? WR_ROUTE_KERNEL : WR_ROUTE_BOUNCE;
    if (!kernel)
        return WR_ROUTE_VENDOR;
    if (wr_side_is_local(dst, traits) && wr_side_is_local(src, traits))
        return kernel_wins_on_device(&transfer->box) ? WR_ROUTE_KERNEL : WR_ROUTE_VENDOR;
    return kernel_wins_on_link(&transfer->box, traits) ? WR_ROUTE_KERNEL : WR_ROUTE_VENDOR;
}

wr_route wr_plan_fill(const wr_fill *fill, const wr_traits *traits)
{
    const weir_copy3d *box = &fill->box;

    if (fill->dst.kind == WEIR_MEMORY_PAGEABLE)
        return WR_ROUTE_HOST;
    if (!kernel_reaches(&fill->dst, traits))
        return fill->pattern.size == 1 ? WR_ROUTE_VENDOR : WR_ROUTE_DOUBLE;
    if (fill->pattern.size > 1 || traits->forced == WR_FORCE_KERNEL || box->depth > 1)
        return WR_ROUTE_KERNEL;
    return box->height == 1 || (box->height < wr_threshold.memset_rows && wr_vendor_takes_rows(box))
               ? WR_ROUTE_VENDOR
               : WR_ROUTE_KERNEL;
}

/* Not on the host backend, where it would hide a missing wait. */
bool wr_plan_is_host_when_idle(const wr_transfer *transfer, const wr_traits *traits)
{
    return traits->is_gpu && traits->forced <= WR_FORCE_VENDOR && is_host(&transfer->dst) &&
           is_host(&transfer->src) &&
           (transfer->src.kind == WEIR_MEMORY_PAGEABLE ||
            wr_box_bytes(&transfer->box) <= wr_threshold.idle_host_bytes);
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

    while (chunk < wr_threshold.max_chunk_bytes && chunk * wr_threshold.chunks < bytes)
        chunk *= 2;
    return chunk;
}
