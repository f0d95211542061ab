/* Handles: a type tag, a generation and a slot number in one pointer-sized value.
 *
 * An object lives in its slot, and slots are never freed, not even by weir_shutdown. So a look-up
 * takes no lock, and a stale handle is always recognised. */
#ifndef WR_BASE_HANDLE_H
#define WR_BASE_HANDLE_H

#include "common/base/spin.h"

enum {
    WR_HANDLE_INDEX_BITS = 20,
    WR_MAX_HANDLES = 1 << WR_HANDLE_INDEX_BITS, /* live at once, of each type */
    WR_HANDLE_CHUNK = 256
};

typedef enum wr_handle_type {
    WR_HANDLE_STREAM = 1,
    WR_HANDLE_EVENT,
    WR_HANDLE_MODULE,
    WR_HANDLE_KERNEL,
    WR_HANDLE_HOST_STREAM,
    WR_HANDLE_CALLBACK,
    WR_HANDLE_GRAPH,
    WR_HANDLE_RECORDING
} wr_handle_type;

/* The first member of every object that has a handle. */
typedef struct wr_slot {
    _Atomic(uintptr_t) handle; /* 0 unless published */
    uint64_t generation;
    uint32_t index;
    struct wr_slot *next_free;
} wr_slot;

/* Define one statically, with `type` and `object_size`. */
typedef struct wr_handles {
    wr_handle_type type;
    size_t object_size;
    wr_spin lock;
    wr_slot *free_slots;
    atomic_uint used;
    _Atomic(char *) chunks[WR_MAX_HANDLES / WR_HANDLE_CHUNK];
} wr_handles;

/* Reserves an object. It is zeroed when new, and otherwise as its last user left it. */
weir_status wr_handles_take(wr_handles *table, void **object);
/* Makes a reserved object findable, and returns its handle. */
void *wr_handles_publish(wr_handles *table, wr_slot *slot);
/* Ends a handle. Of several threads that try, one gets true. */
bool wr_handles_revoke(wr_slot *slot, const void *handle);
/* Gives back an object that is not published. */
void wr_handles_recycle(wr_handles *table, wr_slot *slot);
/* For shutdown: the next published object from `*cursor`, which starts at 0; NULL at the end. */
void *wr_handles_next(wr_handles *table, unsigned *cursor);
/* Says why `handle` was not found. */
WR_COLD void wr_handles_explain(const wr_handles *table, const void *handle);

#define wr_handles_refuse(table, handle)                                                           \
    (wr_handles_explain((table), (handle)), WEIR_ERR_INVALID_HANDLE)

/* NULL if the handle is NULL, stale or of another type. */
static inline void *wr_handles_find(wr_handles *table, const void *handle)
{
    uintptr_t value = (uintptr_t)handle;
    size_t index = value & (WR_MAX_HANDLES - 1);
    char *chunk =
        atomic_load_explicit(&table->chunks[index / WR_HANDLE_CHUNK], memory_order_acquire);

    if (WR_UNLIKELY(chunk == NULL || value == 0))
        return NULL;
    wr_slot *slot = (void *)(chunk + index % WR_HANDLE_CHUNK * table->object_size);
    return atomic_load_explicit(&slot->handle, memory_order_acquire) == value ? slot : NULL;
}

/* Adds a reference unless the count has reached 0, for objects whose memory is never freed. */
static inline bool wr_try_retain(atomic_uint *references)
{
    unsigned count = atomic_load_explicit(references, memory_order_relaxed);

    while (count != 0)
        if (atomic_compare_exchange_weak(references, &count, count + 1))
            return true;
    return false;
}

#endif
