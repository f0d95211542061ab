/* Device memory is private until it is exported, when a shared segment takes the place of its
 * pages. */
#include "common/base/segment.h"
#include "host/memory.h"
#include "host/queue_private.h"

#include <string.h>
#include <unistd.h>

typedef struct shared_pages {
    int segment;
    size_t size;
    size_t offset; /* of the allocation */
} shared_pages;

static size_t into_page(const void *ptr)
{
    return (uintptr_t)ptr % (size_t)sysconf(_SC_PAGESIZE);
}

weir_status wr_host_export(int device, void *base, size_t size, wr_ipc_handle *handle)
{
    shared_pages shared = {.offset = into_page(base), .size = into_page(base) + size};
    char *pages = (char *)base - shared.offset;
    void *copy = NULL;

    (void)device;
    shared.size = wr_round_up(shared.size, (size_t)sysconf(_SC_PAGESIZE));
    WR_TRY(wr_segment_create(shared.size, &shared.segment, &copy));
    pthread_rwlock_wrlock(&wr_host_memory_in_use);
    memcpy(copy, pages, shared.size);
    weir_status status = wr_segment_map_over(shared.segment, pages);
    pthread_rwlock_unlock(&wr_host_memory_in_use);
    wr_segment_unmap(copy);
    memcpy(handle->bytes, &shared, sizeof(shared));
    return status;
}

weir_status wr_host_import(int device, const wr_ipc_handle *handle, void **base)
{
    shared_pages shared;
    void *pages = NULL;

    (void)device;
    memcpy(&shared, handle->bytes, sizeof(shared));
    WR_TRY(wr_segment_map(shared.segment, shared.size, &pages));
    *base = (char *)pages + shared.offset;
    return WEIR_OK;
}

weir_status wr_host_close_import(int device, void *base)
{
    (void)device;
    wr_segment_unmap((char *)base - into_page(base));
    return WEIR_OK;
}
