#include "common/memory/extent.h"

#include "common/memory/index.h"
#include "common/runtime/call.h"
#include "common/stream/watcher.h"

bool wr_extent_find(const void *ptr, wr_extent *extent)
{
    wr_slab_map *map = NULL;

    return wr_index_find(ptr, extent, &map);
}

static weir_status ask_vendor(const void *ptr, wr_extent *extent)
{
    wr_vendor_pointer found = {.kind = WEIR_MEMORY_PAGEABLE};

    if (ptr != NULL && wr_active != NULL)
        WR_TRY(wr_active->pointer_query(ptr, &found));
    if (found.kind == WEIR_MEMORY_PAGEABLE) {
        *extent = (wr_extent){.kind = WEIR_MEMORY_PAGEABLE, .device = WEIR_HOST};
        return WEIR_OK;
    }
    *extent = (wr_extent){.base = found.base,
                          .size = found.size,
                          .device_base = found.base,
                          .kind = found.kind,
                          .device = found.device,
                          .origin = WR_ORIGIN_VENDOR};
    /* With no context current the vendor gives no device address, but only that of registered
     * memory can differ. */
    if (found.device_ptr != NULL)
        extent->device_base = (char *)found.device_ptr - ((const char *)ptr - extent->base);
    return WEIR_OK;
}

weir_status wr_extent_classify(const void *ptr, wr_extent *extent)
{
    wr_slab_map *map = NULL;

    return WR_LIKELY(wr_index_find(ptr, extent, &map)) ? WEIR_OK : ask_vendor(ptr, extent);
}

static WR_NOINLINE weir_status check_fully(const char *what, const void *ptr, size_t span,
                                           bool found, wr_extent *extent)
{
    if (ptr == NULL)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "`%s` is NULL", what);
    if (span > UINTPTR_MAX - (uintptr_t)ptr)
        return wr_fail(WEIR_ERR_INVALID_VALUE,
                       "%zu bytes from `%s` (%p) overflow the address space", span, what, ptr);
    if (!found)
        WR_TRY(ask_vendor(ptr, extent));
    if (extent->origin == WR_ORIGIN_NONE)
        return WEIR_OK;
    if (WR_UNLIKELY(extent->origin == WR_ORIGIN_POOL_GAP)) {
        if (wr_watching != NULL)
            wr_watching->gap_used(ptr, span);
        return wr_fail(WEIR_ERR_INVALID_VALUE,
                       "`%s` (%p) is pool memory that is freed or was never allocated", what, ptr);
    }

    size_t offset = (size_t)((const char *)ptr - extent->base);
    if (span > extent->size - offset)
        return wr_fail(WEIR_ERR_OUT_OF_BOUNDS,
                       "`%s` (%p) spans %zu bytes from offset %zu of an allocation of %zu bytes",
                       what, ptr, span, offset, extent->size);
    return WEIR_OK;
}

WR_HOT weir_status wr_extent_check(const char *what, const void *ptr, size_t span,
                                   wr_extent *extent)
{
    wr_slab_map *map = NULL;
    bool found = wr_index_find(ptr, extent, &map);

    if (WR_LIKELY(found && wr_extent_holds(extent, ptr, span)))
        return WEIR_OK;
    return check_fully(what, ptr, span, found, extent);
}

weir_status wr_extent_add(const wr_extent *extent)
{
    wr_extent added = *extent;

    WR_TRY(wr_index_insert(&added, NULL));
    if (wr_watching != NULL)
        wr_watching->memory_began(&added);
    return WEIR_OK;
}

weir_status wr_extent_add_imported(const wr_extent *extent)
{
    wr_extent old;
    bool found = wr_extent_find(extent->base, &old) || wr_index_next(extent->base, &old);

    if (found && old.origin == WR_ORIGIN_IMPORTED &&
        wr_extent_holds(&old, extent->base, extent->size))
        return WEIR_OK;
    for (; wr_watching != NULL && found && old.origin == WR_ORIGIN_IMPORTED &&
           old.base < extent->base + extent->size;
         found = wr_index_next(old.base, &old))
        wr_watching->memory_ended(&old);
    return wr_extent_add(extent);
}

bool wr_extent_remove(const void *base, wr_origin origin)
{
    wr_extent erased;

    if (!wr_index_erase(base, origin, &erased))
        return false;
    if (wr_watching != NULL)
        wr_watching->memory_ended(&erased);
    return true;
}

static inline weir_status pointer_query(const void *ptr, weir_pointer_info *info)
{
    wr_slab_map *map = NULL;
    wr_extent extent;

    WR_REQUIRE(info);
    if (!wr_index_find(ptr, &extent, &map))
        WR_TRY(ask_vendor(ptr, &extent));
    *info = (weir_pointer_info){
        .kind = extent.kind,
        .device = extent.kind == WEIR_MEMORY_PINNED ? WEIR_HOST : extent.device,
        .base = extent.base,
        .size = extent.size,
        .device_ptr =
            extent.device_base ? extent.device_base + ((const char *)ptr - extent.base) : NULL,
    };
    return WEIR_OK;
}

WR_HOT weir_status weir_pointer_query(const void *ptr, weir_pointer_info *info)
{
    WR_RETURN_QUICKLY(pointer_query(ptr, info), "%p, %p", ptr, (void *)info);
}
