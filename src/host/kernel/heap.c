#include "host/kernel/heap.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

/* Stands before the bytes that it describes, and keeps them aligned as a GPU does. */
typedef struct block {
    _Alignas(16) uintptr_t begin;
    uintptr_t end;
} block;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *blocks;

/* Ranges that overlap are equal. */
static int compare(const void *left, const void *right)
{
    const block *a = left, *b = right;

    return (a->begin >= b->end) - (a->end <= b->begin);
}

static block *find(uintptr_t address)
{
    block key = {address, address + 1};
    block **node = tfind(&key, &blocks, compare);

    return node != NULL ? *node : NULL;
}

void *wr_heap_allocate(size_t size)
{
    block *made = size != 0 && size < PTRDIFF_MAX ? malloc(sizeof(*made) + size) : NULL;

    if (made == NULL)
        return NULL;
    made->begin = (uintptr_t)(made + 1);
    made->end = made->begin + size;
    pthread_mutex_lock(&lock);
    bool listed = tsearch(made, &blocks, compare) != NULL;
    pthread_mutex_unlock(&lock);
    if (listed)
        return made + 1;
    free(made);
    return NULL;
}

bool wr_heap_release(void *ptr)
{
    pthread_mutex_lock(&lock);
    block *found = find((uintptr_t)ptr);
    bool live = found != NULL && found->begin == (uintptr_t)ptr;
    if (live)
        (void)tdelete(found, &blocks, compare);
    pthread_mutex_unlock(&lock);
    if (live)
        free(found);
    return live;
}

bool wr_heap_find(uintptr_t address, uintptr_t *begin, uintptr_t *end)
{
    pthread_mutex_lock(&lock);
    const block *found = find(address);
    if (found != NULL) {
        *begin = found->begin;
        *end = found->end;
    }
    pthread_mutex_unlock(&lock);
    return found != NULL;
}

void wr_heap_stop(void)
{
    tdestroy(blocks, free);
    blocks = NULL;
}
