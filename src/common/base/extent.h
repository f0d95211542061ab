/* An allocation or other range of memory, as plain data. */
#ifndef WR_BASE_EXTENT_H
#define WR_BASE_EXTENT_H

#include "common/base/macros.h"

typedef enum wr_origin {
    WR_ORIGIN_NONE, /* pageable */
    WR_ORIGIN_MALLOC,
    WR_ORIGIN_POOL,
    WR_ORIGIN_POOL_GAP, /* pool bytes that are not allocated; no base or size */
    WR_ORIGIN_REGISTERED,
    WR_ORIGIN_GLOBAL,
    WR_ORIGIN_IMPORTED, /* another process's */
    WR_ORIGIN_VENDOR    /* another library's */
} wr_origin;

typedef struct wr_extent {
    char *base;
    size_t size;
    char *device_base; /* where kernels reach `base`; NULL if they cannot */
    weir_memory kind;
    int device; /* that allocated or registered it, even if pinned; WEIR_HOST if pageable */
    wr_origin origin;
} wr_extent;

static inline const char *wr_memory_name(weir_memory kind)
{
    static const char *const names[] = {"pageable", "pinned", "device", "managed"};

    return names[kind];
}

static inline bool wr_extent_holds(const wr_extent *extent, const void *ptr, size_t span)
{
    size_t offset = (uintptr_t)ptr - (uintptr_t)extent->base;

    return offset < extent->size && span <= extent->size - offset;
}

#endif
