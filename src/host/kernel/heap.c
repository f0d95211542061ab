#include "host/kernel/heap.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

enum { GPU_ALIGNMENT = 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *blocks; /* each stands before the bytes that it describes */

/* Ranges that overlap are equal. */
static int compare(const void *left, const void *right)
{
    const wr_heap_block *a = left, *b = right;

    return (a->begin >= b->end) - (a->end <= b->begin);
}

static wr_heap_block *find(uintptr_t address)
{
    wr_heap_block key = {.begin = address, .end = address + 1};
    wr_heap_block **node = tfind(&key, &blocks, compare);

    return node != NULL ? *node : NULL;
}

void *wr_heap_allocate(size_t size, size_t alignment, uint64_t launch)
{
    alignment = wr_max(alignment, GPU_ALIGNMENT);
    wr_heap_block *made =
        size != 0 && size < PTRDIFF_MAX / 2 ? malloc(sizeof(*made) + alignment + size) : NULL;

    if (made == NULL)
        return NULL;
    uintptr_t begin = wr_round_up((uintptr_t)(made + 1), alignment);
    *made = (wr_heap_block){.begin = begin, .end = begin + size, .launch = launch};
    pthread_mutex_lock(&lock);
    bool listed = tsearch(made, &blocks, compare) != NULL;
    pthread_mutex_unlock(&lock);
    if (listed)
        return (void *)begin;
    free(made);
    return NULL;
}

static bool release(void *ptr, bool retired)
{
    pthread_mutex_lock(&lock);
    wr_heap_block *found = find((uintptr_t)ptr);
    bool fits = found != NULL && found->begin == (uintptr_t)ptr && found->retired == retired;
    if (fits)
        (void)tdelete(found, &blocks, compare);
    pthread_mutex_unlock(&lock);
    if (fits)
        free(found);
    return fits;
}

bool wr_heap_release(void *ptr)
{
    return release(ptr, false);
}

void wr_heap_retire(void *ptr)
{
    pthread_mutex_lock(&lock);
    wr_heap_block *found = find((uintptr_t)ptr);
    if (found != NULL)
        found->retired = true;
    pthread_mutex_unlock(&lock);
}

void wr_heap_release_retired(void *ptr)
{
    (void)release(ptr, true);
}

bool wr_heap_find(uintptr_t address, wr_heap_block *block)
{
    pthread_mutex_lock(&lock);
    const wr_heap_block *found = find(address);
    if (found != NULL)
        *block = *found;
    pthread_mutex_unlock(&lock);
    return found != NULL;
}

void wr_heap_stop(void)
{
    tdestroy(blocks, free);
    blocks = NULL;
}
