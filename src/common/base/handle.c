#include "common/base/handle.h"

#include "common/base/error.h"

#include <stdlib.h>
#include <string.h>

/* The tag makes a handle an address that no process can map, so that one cast to a vendor's type
 * fails at once. */
enum { TAG_SHIFT = 56, TAG_BASE = 0xd0 };
#define GENERATION_MASK (((uint64_t)1 << (TAG_SHIFT - WR_HANDLE_INDEX_BITS)) - 1)

_Static_assert(sizeof(uintptr_t) == 8, "handles need 64-bit pointers");

static const char *const type_names[] = {
    [WR_HANDLE_STREAM] = "stream",
    [WR_HANDLE_EVENT] = "event",
    [WR_HANDLE_MODULE] = "module",
    [WR_HANDLE_KERNEL] = "kernel",
    [WR_HANDLE_HOST_STREAM] = "native stream",
    [WR_HANDLE_CALLBACK] = "callback",
    [WR_HANDLE_GRAPH] = "graph",
    [WR_HANDLE_RECORDING] = "recording",
};

static wr_slot *slot_at(const wr_handles *table, char *chunk, unsigned index)
{
    return (void *)(chunk + index % WR_HANDLE_CHUNK * table->object_size);
}

static weir_status add_chunk(wr_handles *table, unsigned number)
{
    size_t size = WR_HANDLE_CHUNK * table->object_size;
    char *chunk = aligned_alloc(WR_CACHE_LINE, size);
    char *absent = NULL;

    if (chunk == NULL)
        return wr_fail_memory("more handles");
    memset(chunk, 0, size);
    if (!atomic_compare_exchange_strong(&table->chunks[number], &absent, chunk))
        free(chunk);
    return WEIR_OK;
}

static weir_status take_unused(wr_handles *table, wr_slot **slot)
{
    unsigned index = atomic_load(&table->used);

    do {
        if (index == WR_MAX_HANDLES)
            return wr_fail(WEIR_ERR_OUT_OF_MEMORY, "the limit of %d live %ss is reached",
                           WR_MAX_HANDLES, type_names[table->type]);
        if (atomic_load(&table->chunks[index / WR_HANDLE_CHUNK]) == NULL)
            WR_TRY(add_chunk(table, index / WR_HANDLE_CHUNK));
    } while (!atomic_compare_exchange_weak(&table->used, &index, index + 1));

    *slot = slot_at(table, atomic_load(&table->chunks[index / WR_HANDLE_CHUNK]), index);
    (*slot)->index = index;
    return WEIR_OK;
}

weir_status wr_handles_take(wr_handles *table, void **object)
{
    wr_spin_lock(&table->lock);
    wr_slot *slot = table->free_slots;
    if (slot != NULL)
        table->free_slots = slot->next_free;
    wr_spin_unlock(&table->lock);

    if (slot == NULL)
        WR_TRY(take_unused(table, &slot));
    *object = slot;
    return WEIR_OK;
}

void *wr_handles_publish(wr_handles *table, wr_slot *slot)
{
    slot->generation = (slot->generation + 1) & GENERATION_MASK;
    uintptr_t handle = (uintptr_t)(TAG_BASE + table->type) << TAG_SHIFT |
                       slot->generation << WR_HANDLE_INDEX_BITS | slot->index;
    atomic_store_explicit(&slot->handle, handle, memory_order_release);
    return (void *)handle;
}

bool wr_handles_revoke(wr_slot *slot, const void *handle)
{
    uintptr_t expected = (uintptr_t)handle;

    return expected != 0 && atomic_compare_exchange_strong(&slot->handle, &expected, 0);
}

void wr_handles_recycle(wr_handles *table, wr_slot *slot)
{
    wr_spin_lock(&table->lock);
    slot->next_free = table->free_slots;
    table->free_slots = slot;
    wr_spin_unlock(&table->lock);
}

void *wr_handles_next(wr_handles *table, unsigned *cursor)
{
    while (*cursor < atomic_load(&table->used)) {
        unsigned index = (*cursor)++;
        wr_slot *slot = slot_at(table, atomic_load(&table->chunks[index / WR_HANDLE_CHUNK]), index);
        if (atomic_load(&slot->handle) != 0)
            return slot;
    }
    return NULL;
}

void wr_handles_explain(const wr_handles *table, const void *handle)
{
    const char *wanted = type_names[table->type];
    uintptr_t type = ((uintptr_t)handle >> TAG_SHIFT) - TAG_BASE;

    if (handle == NULL)
        wr_error_set(WEIR_ERR_INVALID_HANDLE, 0, "the %s is NULL", wanted);
    else if (type == table->type)
        wr_error_set(WEIR_ERR_INVALID_HANDLE, 0, "%s %p has been destroyed", wanted, handle);
    else if (type > 0 && type < WR_COUNT(type_names))
        wr_error_set(WEIR_ERR_INVALID_HANDLE, 0, "%p is a handle of type %s, not %s", handle,
                     type_names[type], wanted);
    else
        wr_error_set(WEIR_ERR_INVALID_HANDLE, 0, "%p is no %s that weir made", handle, wanted);
}
