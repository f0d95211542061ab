/* The planner: pure functions that pick the route of a checked and folded request. */
#ifndef WR_COPY_PLAN_H
#define WR_COPY_PLAN_H

#include "common/copy/pattern.h"
#include "common/copy/shape.h"

enum { WR_RING_SLOTS = 4 };

/* R5's promise: a pageable upload of this size does not wait for its stream. */
#define WR_UNWAITING_UPLOAD_BYTES WR_MIB

/* The memory on one side of a transfer. */
typedef struct wr_side {
    weir_memory kind;
    int device;             /* that allocated or registered it */
    bool mapped;            /* kernels can use it, */
    uintptr_t kernel_shift; /* at its address plus this */
    bool is_buffer;         /* weir's own, which no work of the program's writes */
} wr_side;

typedef struct wr_transfer {
    weir_copy3d box;
    wr_side dst, src;
} wr_transfer;

typedef struct wr_fill {
    weir_copy3d box; /* its source is NULL, and its rows hold whole patterns */
    wr_side dst;
    wr_pattern pattern;
    weir_copy given; /* where the pattern was read, for the checker; size 0 for a memset */
} wr_fill;

/* In the order of WEIR_COPY_ROUTE's words. */
typedef enum wr_forced {
    WR_FORCE_NOTHING,
    WR_FORCE_VENDOR,
    WR_FORCE_KERNEL,
    WR_FORCE_STAGED
} wr_forced;

/* What the planner knows of the device that is to do the work. */
typedef struct wr_traits {
    int device;
    bool is_gpu, is_amd;
    bool has_kernels;
    bool has_copy3d;
    wr_forced forced;
    size_t prompt_upload_bytes; /* see the backend's entry of that name */
} wr_traits;

typedef enum wr_route {
    WR_ROUTE_VENDOR, /* the vendor's calls */
    WR_ROUTE_KERNEL, /* a built-in kernel */
    WR_ROUTE_STAGED, /* through pinned memory, which host threads fill or empty */
    WR_ROUTE_HOST,   /* host threads alone, once the stream is idle */
    WR_ROUTE_BOUNCE, /* host to host through device memory, since the vendor's call would wait */
    WR_ROUTE_RELAY,  /* device to device through pinned memory */
    WR_ROUTE_DOUBLE  /* a fill by copying what has been filled so far */
} wr_route;

static inline const char *wr_route_name(wr_route route)
{
    static const char *const names[] = {
        [WR_ROUTE_VENDOR] = "vendor",  [WR_ROUTE_KERNEL] = "kernel", [WR_ROUTE_STAGED] = "staged",
        [WR_ROUTE_HOST] = "host",      [WR_ROUTE_BOUNCE] = "bounce", [WR_ROUTE_RELAY] = "relay",
        [WR_ROUTE_DOUBLE] = "doubling"};

    return names[route];
}

typedef struct wr_thresholds {
    size_t device_bytes, device_rows;
    size_t link_row_bytes, link_tiny_row_bytes, link_launch_bytes, link_call_bytes;
    size_t link_blocks_per_unit;
    size_t memset_rows, memset_row_bytes;
    size_t idle_host_bytes, busy_host_bytes, busy_calls;
    size_t repeat_boxes, table_fill_elements;
    size_t batch_link_bytes, batch_link_box_bytes, batch_span_bytes, batch_list_bytes,
        batch_arena_bytes;
    size_t word_row_elements, fill_row_elements, line_row_bytes;
    size_t min_chunk_bytes, max_chunk_bytes;
    size_t two_leg_bytes, seed_bytes;
    size_t parallel_bytes, share_bytes, row_cost_bytes, max_threads;
    size_t uncached_bytes, uncached_upload_bytes, cached_upload_bytes;
} wr_thresholds;

/* plan.c gives the reason for each. */
extern const wr_thresholds wr_threshold;

/* The devices that a request concerns. A side's is its owner if it is device memory, and otherwise
 * `home`, the stream's. */
typedef struct wr_parties {
    const wr_traits *home, *dst, *src;
    bool dst_reaches_src, src_reaches_dst;
    bool others_busy; /* a kernel might queue behind those of other streams */
} wr_parties;

typedef struct wr_plan {
    wr_route route;
    int device; /* that does the work */
    /* Learning the stream's state costs a vendor call, which is made only if this differs. */
    wr_route route_if_idle;
    bool has_turn;   /* the answer, once asked */
    bool minds_busy; /* likewise, `others_busy` need be true only where this is */
} wr_plan;

wr_plan wr_plan_copy(const wr_transfer *transfer, const wr_parties *parties);
/* `traits` are the owner's if it is device memory. */
wr_route wr_plan_fill(const wr_fill *fill, const wr_traits *traits);

/* The largest item of a batch, between these sides, that shares a launch with others; 0 if none. */
size_t wr_plan_batch_limit(const wr_side *dst, const wr_side *src, const wr_traits *traits);

/* The bytes that pass through staging memory at a time, for a transfer of `bytes`. */
size_t wr_plan_chunk(size_t bytes);

typedef struct wr_cpu_mode {
    bool shared;   /* the pool's threads help */
    bool uncached; /* stores bypass the cache */
} wr_cpu_mode;

/* How the host should copy a box, however it is then divided. `staging` says that a device reads
 * the destination next. */
wr_cpu_mode wr_plan_cpu(const weir_copy3d *box, bool staging);

/* What one row costs the host, in bytes of a long one. */
static inline size_t wr_plan_row_cost(const weir_copy3d *box)
{
    return wr_max(box->width, wr_threshold.row_cost_bytes);
}

static inline bool wr_side_is_local(const wr_side *side, const wr_traits *traits)
{
    return side->kind == WEIR_MEMORY_DEVICE && side->device == traits->device;
}

static inline bool wr_crosses_link(const wr_side *dst, const wr_side *src)
{
    return dst->kind != WEIR_MEMORY_DEVICE || src->kind != WEIR_MEMORY_DEVICE ||
           dst->device != src->device;
}

/* The common contiguous cases, in few instructions. True implies WR_ROUTE_VENDOR on this device. */
static inline bool wr_plan_is_plain(const wr_side *dst, const wr_side *src, size_t size,
                                    const wr_traits *traits)
{
    if (traits->forced == WR_FORCE_KERNEL)
        return false;
    if (wr_side_is_local(dst, traits))
        return src->kind == WEIR_MEMORY_PINNED ||
               (src->kind == WEIR_MEMORY_PAGEABLE && size <= traits->prompt_upload_bytes) ||
               (wr_side_is_local(src, traits) && size < wr_threshold.device_bytes);
    return dst->kind == WEIR_MEMORY_PINNED && wr_side_is_local(src, traits);
}

static inline bool wr_plan_is_plain_memset(const wr_side *dst, const wr_traits *traits)
{
    return traits->forced != WR_FORCE_KERNEL &&
           (wr_side_is_local(dst, traits) || dst->kind == WEIR_MEMORY_PINNED);
}

/* The vendors' 2D and 3D calls take pitches below this. */
#define WR_VENDOR_PITCH_LIMIT (2 * WR_GIB - 1)

static inline bool wr_vendor_takes_rows(const weir_copy3d *box)
{
    return box->dst_pitch < WR_VENDOR_PITCH_LIMIT && box->src_pitch < WR_VENDOR_PITCH_LIMIT;
}

/* ROCm gives pitches that are multiples of 4 to a copy engine. If that refuses an address or a
 * pitch, ROCm 7.2 waits for ever for the copy that it did not start. */
static inline bool wr_vendor_copies_rows(const weir_copy3d *box, const wr_traits *traits)
{
    if (!traits->is_amd || (box->dst_pitch | box->src_pitch) % 4 != 0)
        return wr_vendor_takes_rows(box);
    return ((uintptr_t)box->dst | (uintptr_t)box->src) % 4 == 0 &&
           wr_max(box->dst_pitch, box->src_pitch) <= 256 * WR_MIB;
}

static inline bool wr_vendor_takes_planes(const weir_copy3d *box, const wr_traits *traits)
{
    return traits->has_copy3d && wr_vendor_takes_rows(box) &&
           box->dst_slice % box->dst_pitch == 0 && box->src_slice % box->src_pitch == 0 &&
           box->dst_slice / box->dst_pitch < WR_VENDOR_PITCH_LIMIT &&
           box->src_slice / box->src_pitch < WR_VENDOR_PITCH_LIMIT;
}

#endif
