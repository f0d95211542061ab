#include "allocator.h"

#include "common/check/stack.h"

#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MAX_BLOCKS = 1 << 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool watching, persists, has_failed;
static long calls, failing_call, live;
static void *blocks[MAX_BLOCKS];
static _Thread_local bool is_kept;

void allocator_watch(long first, bool and_later)
{
    watching = true;
    failing_call = first;
    persists = and_later;
}

static long read_locked(const long *count)
{
    pthread_mutex_lock(&lock);
    long value = *count;
    pthread_mutex_unlock(&lock);
    return value;
}

long allocator_calls(void)
{
    return read_locked(&calls);
}

long allocator_live_blocks(void)
{
    return read_locked(&live);
}

bool allocator_recover(void)
{
    pthread_mutex_lock(&lock);
    bool failed = has_failed;
    has_failed = false;
    pthread_mutex_unlock(&lock);
    return failed;
}

static bool must_fail(void)
{
    if (!watching)
        return false;
    pthread_mutex_lock(&lock);
    bool fails = ++calls == failing_call || (persists && has_failed);
    has_failed |= fails;
    pthread_mutex_unlock(&lock);
    if (fails)
        errno = ENOMEM;
    return fails;
}

static void *remember(void *block)
{
    if (!watching || is_kept || !block || block == MAP_FAILED)
        return block;
    pthread_mutex_lock(&lock);
    if (live == MAX_BLOCKS)
        abort();
    blocks[live++] = block;
    pthread_mutex_unlock(&lock);
    return block;
}

static void forget(const void *block)
{
    if (!watching)
        return;
    pthread_mutex_lock(&lock);
    for (long i = live - 1; i >= 0; i--) {
        if (blocks[i] == block) {
            blocks[i] = blocks[--live];
            break;
        }
    }
    pthread_mutex_unlock(&lock);
}

/* Each name is also in the program's LDFLAGS. */
#define WRAP(name) __typeof__(name) __real_##name, __wrap_##name;
WRAP(malloc)
WRAP(calloc)
WRAP(realloc)
WRAP(aligned_alloc)
WRAP(posix_memalign)
WRAP(free)
WRAP(strdup)
WRAP(strndup)
WRAP(vasprintf)
WRAP(open_memstream)
WRAP(tsearch)
WRAP(mmap)
WRAP(munmap)
WRAP(pthread_create)
WRAP(wr_stack_from)

/* The checker keeps each call stack that it has seen, and a failure leads to calls from new places.
 */
wr_stack *__wrap_wr_stack_from(const void *site)
{
    is_kept = true;
    wr_stack *stack = __real_wr_stack_from(site);
    is_kept = false;
    return stack;
}

void *__wrap_malloc(size_t size)
{
    return must_fail() ? NULL : remember(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size)
{
    return must_fail() ? NULL : remember(__real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t size)
{
    if (must_fail())
        return NULL;
    forget(block);
    return remember(__real_realloc(block, size));
}

void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
    return must_fail() ? NULL : remember(__real_aligned_alloc(alignment, size));
}

int __wrap_posix_memalign(void **block, size_t alignment, size_t size)
{
    int error = must_fail() ? ENOMEM : __real_posix_memalign(block, alignment, size);

    if (error == 0)
        remember(*block);
    return error;
}

void __wrap_free(void *block)
{
    forget(block);
    __real_free(block);
}

char *__wrap_strdup(const char *text)
{
    return must_fail() ? NULL : remember(__real_strdup(text));
}

char *__wrap_strndup(const char *text, size_t length)
{
    return must_fail() ? NULL : remember(__real_strndup(text, length));
}

int __wrap_vasprintf(char **text, const char *format, va_list arguments)
{
    int length = must_fail() ? -1 : __real_vasprintf(text, format, arguments);

    if (length >= 0)
        remember(*text);
    return length;
}

FILE *__wrap_open_memstream(char **text, size_t *size)
{
    return must_fail() ? NULL : __real_open_memstream(text, size);
}

void *__wrap_tsearch(const void *key, void **root, int (*compare)(const void *, const void *))
{
    void *found = tfind(key, root, compare);

    return found || must_fail() ? found : __real_tsearch(key, root, compare);
}

void *__wrap_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    if (must_fail())
        return MAP_FAILED;

    void *pages = __real_mmap(address, size, protection, flags, file, offset);
    return flags & MAP_FIXED ? pages : remember(pages); /* a fixed one replaces part of another */
}

int __wrap_munmap(void *address, size_t size)
{
    forget(address);
    return __real_munmap(address, size);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*body)(void *), void *data)
{
    return must_fail() ? EAGAIN : __real_pthread_create(thread, attributes, body, data);
}
