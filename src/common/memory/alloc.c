/* weir_malloc and weir_free, and the memory layer's place in weir's life. */
#include "common/memory/exports.h"
#include "common/memory/index.h"
#include "common/memory/pool.h"
#include "common/memory/private.h"
#include "common/memory/release.h"
#include "common/memory/staging.h"
#include "common/runtime/call.h"
#include "common/runtime/layer.h"
#include "common/stream/watcher.h"

#define MOST_FREED_HOST_BYTES (512 * WR_MIB)

weir_status wr_open_memory_device(int index, weir_memory kind, wr_device **device)
{
    if (index == WEIR_HOST && kind == WEIR_MEMORY_PINNED)
        return wr_device_open_current(device);
    return wr_device_open(index, device);
}

/* Releases what weir_free_async took from weir_malloc, if that needs no wait. */
static void release_freed(wr_device *device)
{
    wr_error_mute(); /* what is left goes at the next chance */
    (void)wr_pool_trim(wr_pool_of(device, WR_POOL_FREED), 0, WR_TRIM_IF_IDLE);
    wr_error_unmute();
}

/* The device has just been waited for, so this is the moment at which releases cost least. */
static void release_unneeded(wr_device *device)
{
    release_freed(device);
    wr_error_mute();
    (void)wr_staging_shrink(device);
    for (int use = 0; use < WR_POOL_FREED; use++) {
        wr_pool *pool = wr_pool_of(device, use);

        if (WR_POOL_READ(pool, pool->outgrown > 0 || pool->reserved > pool->limit))
            (void)wr_pool_trim(pool, pool->limit, WR_TRIM_IF_IDLE);
    }
    wr_error_unmute();
}

/* Nothing says which memory the vendor lacked, so all that is cached goes. */
static bool make_room(void)
{
    uint64_t moves = wr_slabs_moves();

    wr_error_mute();
    for (int i = 0; i < wr_device_count; i++)
        for (int use = 0; wr_device_if_open(i) != NULL && use < WR_POOL_USES; use++)
            (void)wr_pool_trim(wr_pool_of(wr_device_if_open(i), use), 0, WR_TRIM_ALL);
    wr_error_unmute();
    return wr_slabs_moves() != moves;
}

/* A GPU may never be idle, and pinned or managed memory can exhaust the host before an allocation
 * fails. So past a bound, releasing them is worth a wait. */
static weir_status bound_freed_host_memory(wr_device *device)
{
    wr_pool *freed = wr_pool_of(device, WR_POOL_FREED);
    bool too_much = WR_POOL_READ(freed, freed->other_kinds > MOST_FREED_HOST_BYTES);

    return too_much ? wr_pool_trim(freed, 0, WR_TRIM_CLEAN) : WEIR_OK;
}

static weir_status allocate_once(wr_device *device, weir_memory kind, size_t size, void **ptr)
{
    weir_status status = wr_active->memory_alloc(device->index, kind, size, ptr);

    for (int thorough = 0; status == WEIR_ERR_OUT_OF_MEMORY && thorough < 2; thorough++) {
        if (thorough && !wr_pools_could_fit(device, kind, size))
            break;
        WR_TRY(wr_pools_reclaim(device, kind, thorough ? WR_TRIM_ALL : WR_TRIM_CLEAN));
        status = wr_active->memory_alloc(device->index, kind, size, ptr);
    }
    return status;
}

static weir_status allocate_plain(wr_device *device, weir_memory kind, size_t size, void **ptr)
{
    struct wr_failure *latest = wr_error_set_aside();
    weir_status status = WEIR_OK;

    for (int left = WR_ROOM_ATTEMPTS; left > 0; left--) {
        uint64_t moves = wr_slabs_moves();

        status = allocate_once(device, kind, size, ptr);
        if (status != WEIR_ERR_OUT_OF_MEMORY || !wr_slabs_moved_since(moves))
            break;
    }
    if (status == WEIR_ERR_OUT_OF_MEMORY)
        wr_error_prefix("no room for %zu bytes of %s memory on device %d", size,
                        wr_memory_name(kind), device->index);
    return wr_final(wr_error_conclude(latest, status));
}

static weir_status allocate(int index, weir_memory kind, size_t size, void **ptr)
{
    wr_device *device = NULL;
    void *base = NULL;

    WR_REQUIRE(ptr);
    if (kind == WEIR_MEMORY_PAGEABLE || (unsigned)kind > WEIR_MEMORY_MANAGED)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "kind %d is not device, pinned or managed memory",
                       (int)kind);
    WR_TRY(wr_check_allocation_size(size));
    WR_TRY(wr_open_memory_device(index, kind, &device));
    if (kind == WEIR_MEMORY_MANAGED && !device->attrs[WEIR_DEVICE_MANAGED_MEMORY])
        return wr_fail(WEIR_ERR_UNSUPPORTED, "device %d has no managed memory", device->index);
    if (size == 0) {
        *ptr = NULL;
        return WEIR_OK;
    }
    release_freed(device);
    if (kind != WEIR_MEMORY_DEVICE)
        WR_TRY(bound_freed_host_memory(device));
    WR_TRY(allocate_plain(device, kind, size, &base));

    wr_extent extent = {.base = base,
                        .size = size,
                        .device_base = base,
                        .kind = kind,
                        .device = device->index,
                        .origin = WR_ORIGIN_MALLOC};
    weir_status status = wr_extent_add(&extent);
    if (status != WEIR_OK) {
        wr_error_mute();
        (void)wr_active->memory_free(device->index, kind, base, size);
        wr_error_unmute();
        return status;
    }
    *ptr = base;
    return WEIR_OK;
}

weir_status weir_malloc(int device, weir_memory kind, size_t size, void **ptr)
{
    WR_RETURN(allocate(device, kind, size, ptr), "%d, %d, %zu, %p", device, (int)kind, size,
              (void *)ptr);
}

weir_status wr_check_freeable(const void *ptr, const wr_extent *extent)
{
    static const char *const refusals[WR_ORIGIN_VENDOR + 1] = {
        [WR_ORIGIN_NONE] = "was freed already, or is ordinary host memory",
        [WR_ORIGIN_POOL_GAP] = "is pool memory that is freed already, or was never allocated",
        [WR_ORIGIN_REGISTERED] = "is registered memory; use weir_host_unregister",
        [WR_ORIGIN_GLOBAL] = "is a module's global, which ends with its module",
        [WR_ORIGIN_IMPORTED] = "is imported memory; use weir_memory_close",
    };

    if (extent->origin == WR_ORIGIN_POOL_GAP && wr_watching != NULL)
        wr_watching->gap_used(ptr, 1);
    if (refusals[extent->origin] != NULL)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "%p %s", ptr, refusals[extent->origin]);
    if (extent->base != ptr)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "%p is %td bytes into the allocation at %p", ptr,
                       (const char *)ptr - extent->base, (void *)extent->base);
    return WEIR_OK;
}

static weir_status release(const wr_extent *extent, wr_slab_map *map)
{
    WR_TRY(wr_exports_end(extent->base, NULL));

    /* An importer may still have it mapped, so a pool keeps it until none has. */
    bool is_kept = extent->origin == WR_ORIGIN_MALLOC && wr_exports_include(extent->base);
    if ((extent->origin != WR_ORIGIN_MALLOC || is_kept) && wr_watching != NULL)
        wr_watching->memory_ended(extent);
    if (is_kept)
        return wr_pool_adopt(extent, NULL, 0);
    if (extent->origin == WR_ORIGIN_POOL)
        return wr_pool_give(map, extent->base, NULL, 0);
    if (extent->origin == WR_ORIGIN_MALLOC && !wr_extent_remove(extent->base, WR_ORIGIN_MALLOC))
        return wr_freed_meanwhile(extent->base);

    weir_status status =
        wr_active->memory_free(extent->device, extent->kind, extent->base, extent->size);
    if (status != WEIR_OK && status != WEIR_ERR_DEVICE_FAULT && extent->origin == WR_ORIGIN_MALLOC)
        (void)wr_extent_add(extent); /* it is still allocated */
    return status;
}

/* While this thread waited for the device, another may have freed the same memory. */
static weir_status release_once(const wr_extent *extent, wr_slab_map *map)
{
    weir_status status = WEIR_OK;
    wr_extent now = *extent;
    wr_release turn;

    wr_release_begin(&turn, extent->base);
    if (extent->origin == WR_ORIGIN_VENDOR)
        status = wr_extent_classify(extent->base, &now);
    if (status == WEIR_OK && (now.origin != extent->origin || now.base != extent->base))
        status = wr_freed_meanwhile(extent->base);
    if (status == WEIR_OK)
        status = release(extent, map);
    wr_release_end(&turn);
    return status;
}

static bool may_use(wr_device *other, const wr_device *owner, weir_memory kind)
{
    return kind != WEIR_MEMORY_DEVICE || wr_device_reaches(other, owner->index) ||
           (owner->guests >> other->index & 1) != 0;
}

weir_status wr_finish_users(const wr_extent *memory)
{
    wr_device *owner = wr_device_if_open(memory->device);

    for (int i = 0; i < wr_device_count; i++) {
        wr_device *other = wr_device_if_open(i);

        if (other == NULL || other == owner || !may_use(other, owner, memory->kind))
            continue;
        struct wr_failure *latest = wr_error_set_aside();
        weir_status status = wr_device_finish(other);
        WR_TRY(wr_error_conclude(latest, status == WEIR_ERR_DEVICE_FAULT ? WEIR_OK : status));
    }
    return wr_device_finish(owner);
}

static weir_status deallocate(void *ptr)
{
    wr_device *device = NULL;
    wr_slab_map *map = NULL;
    wr_extent extent;

    if (ptr == NULL)
        return WEIR_OK;
    if (!wr_index_find(ptr, &extent, &map))
        WR_TRY(wr_extent_classify(ptr, &extent));
    WR_TRY(wr_check_freeable(ptr, &extent));
    WR_TRY(wr_open_memory_device(extent.device, extent.kind, &device));
    extent.device = device->index;

    /* A lost device runs nothing more, so its memory can go. */
    weir_status status = wr_finish_users(&extent);
    if (status == WEIR_OK || status == WEIR_ERR_DEVICE_FAULT)
        WR_TRY(release_once(&extent, map));
    release_unneeded(device);
    return status;
}

weir_status weir_free(void *ptr)
{
    if (wr_is_exiting())
        wr_watch_free_at_exit(ptr);
    WR_RETURN_RELEASE(deallocate(ptr), "%p", ptr);
}

static void close_device(wr_device *device)
{
    wr_exports_close(device->index);
    wr_pools_close(device);
    for (wr_extent range = {0}; wr_index_next(range.base, &range);) {
        if (range.device != device->index || !wr_extent_remove(range.base, range.origin))
            continue;
        if (range.origin == WR_ORIGIN_MALLOC)
            (void)wr_active->memory_free(range.device, range.kind, range.base, range.size);
        else if (range.origin == WR_ORIGIN_REGISTERED)
            (void)wr_active->host_unregister(range.device, range.base);
    }
}

const wr_layer wr_memory_layer = {
    .open_device = wr_pools_open,
    .stream_finished = wr_pools_forget_stream,
    .device_synced = release_unneeded,
    .make_room = make_room,
    .close_device = close_device,
};
