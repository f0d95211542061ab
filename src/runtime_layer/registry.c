/* A sorted array: programs hold thousands of these at most, and look up more than they add. */
#include "runtime_layer/registry.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static layer_entry *entries;
static size_t count, capacity;

/* The first entry that does not come before the kind and key. */
static size_t place_of(layer_kind kind, uintptr_t key)
{
    size_t low = 0, high = count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const layer_entry *entry = &entries[middle];

        if (entry->kind < kind || (entry->kind == kind && (uintptr_t)entry->key < key))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool holds(size_t place, layer_kind kind, const void *key)
{
    return place < count && entries[place].kind == kind && entries[place].key == key;
}

static bool open_gap(size_t place)
{
    if (count == capacity) {
        layer_entry *grown = reallocarray(entries, 2 * capacity + 64, sizeof(*grown));

        if (grown == NULL)
            return false;
        entries = grown;
        capacity = 2 * capacity + 64;
    }
    memmove(&entries[place + 1], &entries[place], (count++ - place) * sizeof(*entries));
    return true;
}

cudaError_t layer_remember(layer_entry entry)
{
    pthread_mutex_lock(&lock);
    size_t place = place_of(entry.kind, (uintptr_t)entry.key);
    bool room = holds(place, entry.kind, entry.key) || open_gap(place);
    if (room)
        entries[place] = entry;
    pthread_mutex_unlock(&lock);
    return room ? cudaSuccess : cudaErrorMemoryAllocation;
}

static bool find(layer_kind kind, const void *key, bool removes, layer_entry *entry)
{
    pthread_mutex_lock(&lock);
    size_t place = place_of(kind, (uintptr_t)key);
    bool found = holds(place, kind, key);
    if (found)
        *entry = entries[place];
    if (found && removes)
        memmove(&entries[place], &entries[place + 1], (--count - place) * sizeof(*entries));
    pthread_mutex_unlock(&lock);
    return found;
}

bool layer_recall(layer_kind kind, const void *key, layer_entry *entry)
{
    return find(kind, key, false, entry);
}

bool layer_forget(layer_kind kind, const void *key, layer_entry *entry)
{
    return find(kind, key, true, entry);
}

bool layer_next(layer_kind kind, layer_entry *entry)
{
    pthread_mutex_lock(&lock);
    size_t place = place_of(kind, (uintptr_t)entry->key + 1);
    bool found = place < count && entries[place].kind == kind;
    if (found)
        *entry = entries[place];
    pthread_mutex_unlock(&lock);
    return found;
}
