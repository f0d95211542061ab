/* Takes the place of glibc's allocating functions in weir-test, and passes each call on. */
#include "allocations.h"

#include "runner.h"

#include <dlfcn.h>
#include <errno.h>

static _Thread_local bool counting;
static _Thread_local size_t count;

void allocations_begin(void)
{
    count = 0;
    counting = true;
}

size_t allocations_end(void)
{
    counting = false;
    return count;
}

#if !SANITIZED_HEAP
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nmemb, size_t size);
void *__libc_realloc(void *ptr, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

/* What a vendor's library allocates for itself is not weir's doing. */
static void note(const void *caller)
{
    Dl_info object;

    if (!counting)
        return;
    counting = false;
    if (test_machine.host || (dladdr(caller, &object) && strstr(object.dli_fname, "libweir.so")))
        count++;
    counting = true;
}

void *malloc(size_t size)
{
    note(__builtin_return_address(0));
    return __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    note(__builtin_return_address(0));
    return __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    note(__builtin_return_address(0));
    return __libc_realloc(ptr, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    note(__builtin_return_address(0));
    return __libc_memalign(alignment, size);
}

int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    note(__builtin_return_address(0));
    void *memory = __libc_memalign(alignment, size);

    if (!memory)
        return ENOMEM;
    *memptr = memory;
    return 0;
}
#endif
