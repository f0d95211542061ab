/* What instrumented code calls before each load and store, and in place of memcpy and its kin. */
#include <weir.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): compilers chose them */

#define TOUCH(ptr, size, access)                                                                   \
    weir_check_host_touch(ptr, size, access, __builtin_return_address(0))

#define ACCESS(name, size, access)                                                                 \
    void __tsan_##name(const void *ptr)                                                            \
    {                                                                                              \
        TOUCH(ptr, size, access);                                                                  \
    }

#define ACCESSES(size)                                                                             \
    ACCESS(read##size, size, WEIR_READ)                                                            \
    ACCESS(write##size, size, WEIR_WRITE)                                                          \
    ACCESS(unaligned_read##size, size, WEIR_READ)                                                  \
    ACCESS(unaligned_write##size, size, WEIR_WRITE)

ACCESSES(1)
ACCESSES(2)
ACCESSES(4)
ACCESSES(8)
ACCESSES(16)
ACCESS(vptr_read, sizeof(void *), WEIR_READ)
ACCESS(vptr_update, sizeof(void *), WEIR_WRITE)

void __tsan_read_range(const void *ptr, size_t size)
{
    TOUCH(ptr, size, WEIR_READ);
}

void __tsan_write_range(const void *ptr, size_t size)
{
    TOUCH(ptr, size, WEIR_WRITE);
}

/* The linker's --wrap sends NAME to __wrap_NAME, and __real_NAME to the C library. Clang calls
 * __tsan_NAME by itself. */
#define COPY(name)                                                                                 \
    void *__real_##name(void *dst, const void *src, size_t size);                                  \
    void *__real___##name##_chk(void *dst, const void *src, size_t size, size_t room);             \
    void *__wrap_##name(void *dst, const void *src, size_t size)                                   \
    {                                                                                              \
        TOUCH(src, size, WEIR_READ);                                                               \
        TOUCH(dst, size, WEIR_WRITE);                                                              \
        return __real_##name(dst, src, size);                                                      \
    }                                                                                              \
    void *__wrap___##name##_chk(void *dst, const void *src, size_t size, size_t room)              \
    {                                                                                              \
        TOUCH(src, size, WEIR_READ);                                                               \
        TOUCH(dst, size, WEIR_WRITE);                                                              \
        return __real___##name##_chk(dst, src, size, room);                                        \
    }                                                                                              \
    __typeof__(__wrap_##name) __tsan_##name __attribute__((alias("__wrap_" #name)));

COPY(memcpy)
COPY(memmove)

void *__real_memset(void *dst, int value, size_t size);
void *__real___memset_chk(void *dst, int value, size_t size, size_t room);

void *__wrap_memset(void *dst, int value, size_t size)
{
    TOUCH(dst, size, WEIR_WRITE);
    return __real_memset(dst, value, size);
}

void *__wrap___memset_chk(void *dst, int value, size_t size, size_t room)
{
    TOUCH(dst, size, WEIR_WRITE);
    return __real___memset_chk(dst, value, size, room);
}

__typeof__(__wrap_memset) __tsan_memset __attribute__((alias("__wrap_memset")));

/* ThreadSanitizer's own bookkeeping, and what C++ libraries tell it of their locks. */
void __tsan_init(void)
{
}

#define IGNORED(name) void __tsan_##name(void) __attribute__((alias("__tsan_init")));

IGNORED(func_entry)
IGNORED(func_exit)
IGNORED(ignore_thread_begin)
IGNORED(ignore_thread_end)
IGNORED(acquire)
IGNORED(release)
IGNORED(mutex_create)
IGNORED(mutex_destroy)
IGNORED(mutex_pre_lock)
IGNORED(mutex_post_lock)
IGNORED(mutex_pre_unlock)
IGNORED(mutex_post_unlock)
IGNORED(mutex_pre_signal)
IGNORED(mutex_post_signal)

/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
