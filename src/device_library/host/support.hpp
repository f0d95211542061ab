/* The part of every module that stands between its kernels and libweir. It is compiled apart from
 * them, and never instrumented. Nothing but __weir_module is exported, so the hooks cannot clash
 * with a ThreadSanitizer in the process. */
#include "abi.h"

typedef __SIZE_TYPE__ size_t;

/* In a namespace, so that no variable of the source can share its symbol. */
namespace __weir
{
static wr_abi_services services;
}
using __weir::services;

#pragma GCC visibility push(hidden)
extern "C" {

__thread unsigned threadIdx[3], blockIdx[3], blockDim[3], gridDim[3];
__thread const wr_abi_scope *__weir_scope;
#ifdef __WEIR_SHARED_BYTES
alignas(256)
    __attribute__((section(".tbss.2"))) __thread char __weir_dynamic_shared[__WEIR_SHARED_BYTES];
#endif
#ifdef __WEIR_OBSERVED
/* The linker sorts the sections by name, so that an overrun of shared memory lands in a gap. */
__attribute__((section(".tbss.1"))) __thread char __weir_gap_1[__WEIR_GAP_BYTES];
__attribute__((section(".tbss.3"))) __thread char __weir_gap_3[__WEIR_GAP_BYTES];
#endif
/* Some sanitizers misread a block of thread-local storage that starts 16 bytes into a page. */
alignas(64) __thread char __weir_alignment;

static void locate(wr_abi_place *place)
{
    *place = {threadIdx, blockIdx, blockDim, gridDim, &__weir_scope};
#ifdef __WEIR_OBSERVED
    __asm__("" : : "r"(__weir_gap_1), "r"(__weir_gap_3)); /* against --gc-sections */
#endif
}

/* The linker gathers the section and marks its ends. This entry makes sure that there is one. */
__attribute__((used, section("weir_kernels"))) static const void *__weir_no_kernel;
extern const wr_abi_kernel *const __start_weir_kernels[], *const __stop_weir_kernels[];

extern __attribute__((visibility("default"))) const wr_abi_module __weir_module = {
    __start_weir_kernels, __stop_weir_kernels, &services, locate, sizeof(services)};

unsigned long long __weir_barrier_at(int vote, unsigned line)
{
    return services.barrier_at(vote, line, __builtin_return_address(0));
}

void __weir_grid_barrier(unsigned line)
{
    services.grid_barrier(line, __builtin_return_address(0));
}

unsigned long long __weir_wide_warp(unsigned operation, unsigned long long mask,
                                    unsigned long long value, unsigned lane)
{
    return services.wide_warp(operation, mask, value, lane);
}

/* These two are for the stored objects of 0.1.0. */
unsigned __weir_barrier(int vote)
{
    return services.barrier(vote);
}

unsigned long long __weir_warp(unsigned operation, unsigned mask, unsigned long long value,
                               unsigned lane)
{
    return services.warp(operation, mask, value, lane);
}

void __weir_pause()
{
    services.pause();
}

unsigned long long __weir_clock()
{
    return services.clock();
}

void __weir_fault(const char *condition, const char *file, unsigned line, const char *function)
{
    services.fault(condition, file, line, function);
}

/* The linker's --wrap sends calls to the C library here. */
void __wrap___assert_fail(const char *condition, const char *file, unsigned line,
                          const char *function)
{
    services.fault(condition, file, line, function);
}

void __wrap_abort()
{
    services.fault(nullptr, nullptr, 0, nullptr);
}

void __ubsan_handle_builtin_unreachable(void *) __attribute__((alias("__wrap_abort")));

/* Nothing destroys a __shared__ variable. */
__attribute__((weak)) int __cxa_thread_atexit(void (*)(void *), void *, void *)
{
    return 0;
}

int __wrap_printf(const char *format, ...)
{
    __builtin_va_list arguments;

    __builtin_va_start(arguments, format);
    int result = services.print(format, arguments);
    __builtin_va_end(arguments);
    return result;
}

void *__wrap_malloc(size_t size)
{
    return services.allocate(size);
}

/* Compilers make this of a malloc that is then cleared. */
void *__wrap_calloc(size_t count, size_t size)
{
    void *block = __builtin_mul_overflow(count, size, &size) ? nullptr : services.allocate(size);

    return block != nullptr ? __builtin_memset(block, 0, size) : nullptr;
}

void *__weir_new_aligned(size_t size, size_t alignment)
{
    return services.allocate_aligned(size, alignment);
}

void __wrap_free(void *ptr)
{
    services.release(ptr);
}

long __wrap_clock()
{
    return (long)services.clock();
}

/* Modules do not link the C++ library. These are its operators new and delete, for one object and
 * for arrays, with and without a size, an alignment and std::nothrow. */
#if __SIZEOF_SIZE_T__ == 8
#define __WEIR_STANDS_FOR(name, target) __attribute__((weak, alias(#target))) __typeof(target) name
#define __WEIR_OPERATORS(NEW, DELETE, alignment, allocate)                                         \
    __WEIR_STANDS_FOR(NEW##m##alignment, allocate);                                                \
    __WEIR_STANDS_FOR(NEW##m##alignment##RKSt9nothrow_t, allocate);                                \
    __WEIR_STANDS_FOR(DELETE##Pv##alignment, __wrap_free);                                         \
    __WEIR_STANDS_FOR(DELETE##Pvm##alignment, __wrap_free);                                        \
    __WEIR_STANDS_FOR(DELETE##Pv##alignment##RKSt9nothrow_t, __wrap_free)
__WEIR_OPERATORS(_Znw, _Zdl, , __wrap_malloc);
__WEIR_OPERATORS(_Zna, _Zda, , __wrap_malloc);
__WEIR_OPERATORS(_Znw, _Zdl, St11align_val_t, __weir_new_aligned);
__WEIR_OPERATORS(_Zna, _Zda, St11align_val_t, __weir_new_aligned);
__attribute__((weak)) char _ZSt7nothrow;
__WEIR_STANDS_FOR(__cxa_pure_virtual, __wrap_abort);
#endif

#ifdef __WEIR_OBSERVED
/* The services are missing while the module's constructors run. */
#define __WEIR_TOUCH(address, size, kind)                                                          \
    (services.touch ? services.touch(address, size, kind, __builtin_return_address(0)) : (void)0)

#define __WEIR_HOOK(name, size, kind)                                                              \
    void __tsan_##name##size(void *address)                                                        \
    {                                                                                              \
        __WEIR_TOUCH(address, size, kind);                                                         \
    }                                                                                              \
    void __tsan_unaligned_##name##size(void *) __attribute__((alias("__tsan_" #name #size)));
#define __WEIR_HOOKS(name, kind)                                                                   \
    __WEIR_HOOK(name, 1, kind)                                                                     \
    __WEIR_HOOK(name, 2, kind)                                                                     \
    __WEIR_HOOK(name, 4, kind)                                                                     \
    __WEIR_HOOK(name, 8, kind)                                                                     \
    __WEIR_HOOK(name, 16, kind)

__WEIR_HOOKS(read, WR_ABI_READ)
__WEIR_HOOKS(write, WR_ABI_WRITE)
__WEIR_HOOKS(volatile_read, WR_ABI_VOLATILE_READ)
__WEIR_HOOKS(volatile_write, WR_ABI_VOLATILE_WRITE)

void __tsan_read_range(void *address, size_t size)
{
    __WEIR_TOUCH(address, size, WR_ABI_READ);
}

void __tsan_write_range(void *address, size_t size)
{
    __WEIR_TOUCH(address, size, WR_ABI_WRITE);
}

/* What both compilers pass to the handlers of -fsanitize=undefined. */
struct __weir_type {
    unsigned short kind, width;
    char name[1];
};

struct __weir_location {
    const char *file;
    unsigned line, column;
};

struct __weir_mismatch {
    __weir_location location;
    const __weir_type *type;
    unsigned char log_alignment, use; /* a use of 1 is a store */
};

struct __weir_cast {
    __weir_location location;
    const __weir_type *from, *to;
};

void __ubsan_handle_type_mismatch_v1(const __weir_mismatch *data, void *address)
{
    if (services.misaligned)
        services.misaligned(address, (size_t)1 << data->log_alignment, data->use == 1,
                            data->type->name, __builtin_return_address(0));
}

void __ubsan_handle_float_cast_overflow(const __weir_cast *data, void *)
{
    if (services.bad_cast)
        services.bad_cast(data->to->name, __builtin_return_address(0));
}

void __weir_bad_mask(unsigned long long mask)
{
    services.bad_mask(mask, __builtin_return_address(0));
}

void __weir_fence()
{
    if (services.fence)
        services.fence();
}

void __tsan_vptr_read(void **address)
{
    __WEIR_TOUCH(address, sizeof(*address), WR_ABI_READ);
}

void __tsan_vptr_update(void **address, void *)
{
    __WEIR_TOUCH(address, sizeof(*address), WR_ABI_WRITE);
}

void __tsan_init()
{
}
void __tsan_func_entry(void *) __attribute__((alias("__tsan_init")));
void __tsan_func_exit() __attribute__((alias("__tsan_init")));
void __tsan_ignore_thread_begin() __attribute__((alias("__tsan_init")));
void __tsan_ignore_thread_end() __attribute__((alias("__tsan_init")));
void __tsan_atomic_signal_fence(int) __attribute__((alias("__tsan_init")));

void __tsan_atomic_thread_fence(int)
{
    __weir_fence();
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

/* An instrumented atomic is replaced by its hook. Only those that the module calls are compiled:
 * libweir lists them in __WEIR_ATOMIC_HOOKS. */
#define __WEIR_ATOMIC_HOOK(operation, bits) __WEIR_##operation(bits, __UINT##bits##_TYPE__)
#define __WEIR_CHANGE(bits, T, name, builtin)                                                      \
    T __tsan_atomic##bits##_##name(T *address, T value, int)                                       \
    {                                                                                              \
        __WEIR_TOUCH(address, sizeof(T), WR_ABI_UPDATE);                                           \
        return builtin(address, value, __ATOMIC_SEQ_CST);                                          \
    }
#define __WEIR_exchange(bits, T) __WEIR_CHANGE(bits, T, exchange, __atomic_exchange_n)
#define __WEIR_store(bits, T) __WEIR_CHANGE(bits, T, store, __atomic_exchange_n)
#define __WEIR_fetch_add(bits, T) __WEIR_CHANGE(bits, T, fetch_add, __atomic_fetch_add)
#define __WEIR_fetch_sub(bits, T) __WEIR_CHANGE(bits, T, fetch_sub, __atomic_fetch_sub)
#define __WEIR_fetch_and(bits, T) __WEIR_CHANGE(bits, T, fetch_and, __atomic_fetch_and)
#define __WEIR_fetch_or(bits, T) __WEIR_CHANGE(bits, T, fetch_or, __atomic_fetch_or)
#define __WEIR_fetch_xor(bits, T) __WEIR_CHANGE(bits, T, fetch_xor, __atomic_fetch_xor)
#define __WEIR_fetch_nand(bits, T) __WEIR_CHANGE(bits, T, fetch_nand, __atomic_fetch_nand)
#define __WEIR_load(bits, T)                                                                       \
    T __tsan_atomic##bits##_load(T *address, int)                                                  \
    {                                                                                              \
        __WEIR_TOUCH(address, sizeof(T), WR_ABI_ATOMIC_READ);                                      \
        return __atomic_load_n(address, __ATOMIC_SEQ_CST);                                         \
    }
#define __WEIR_COMPARE(bits, T, name, Result, Expected, pointer, result)                           \
    Result __tsan_atomic##bits##_##name(T *address, Expected expected, T value, int, int)          \
    {                                                                                              \
        __WEIR_TOUCH(address, sizeof(T), WR_ABI_UPDATE);                                           \
        bool swapped = __atomic_compare_exchange_n(address, pointer, value, false,                 \
                                                   __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);            \
        return (void)swapped, result;                                                              \
    }
#define __WEIR_compare_exchange_strong(bits, T)                                                    \
    __WEIR_COMPARE(bits, T, compare_exchange_strong, int, T *, expected, swapped)
#define __WEIR_compare_exchange_weak(bits, T)                                                      \
    __WEIR_COMPARE(bits, T, compare_exchange_weak, int, T *, expected, swapped)
#define __WEIR_compare_exchange_val(bits, T)                                                       \
    __WEIR_COMPARE(bits, T, compare_exchange_val, T, T, &expected, expected)

__WEIR_ATOMIC_HOOKS

__attribute__((visibility("default"))) void *__real_memmove(void *dst, const void *src,
                                                            size_t size);
__attribute__((visibility("default"))) void *__real_memset(void *dst, int value, size_t size);

void *__wrap_memmove(void *dst, const void *src, size_t size)
{
    __WEIR_TOUCH(src, size, WR_ABI_READ);
    __WEIR_TOUCH(dst, size, WR_ABI_WRITE);
    return __real_memmove(dst, src, size);
}

void *__wrap_memset(void *dst, int value, size_t size)
{
    __WEIR_TOUCH(dst, size, WR_ABI_WRITE);
    return __real_memset(dst, value, size);
}

__typeof(__wrap_memmove) __wrap_memcpy __attribute__((alias("__wrap_memmove")));
__typeof(__wrap_memmove) __tsan_memcpy __attribute__((alias("__wrap_memmove")));
__typeof(__wrap_memmove) __tsan_memmove __attribute__((alias("__wrap_memmove")));
__typeof(__wrap_memset) __tsan_memset __attribute__((alias("__wrap_memset")));

/* The maths functions that write through a pointer. */
#define __WEIR_WRITER(Result, name, parameters, arguments, first, last)                            \
    __attribute__((visibility("default"))) Result __real_##name parameters;                        \
    Result __wrap_##name parameters                                                                \
    {                                                                                              \
        __WEIR_TOUCH(first, sizeof(*first), WR_ABI_WRITE);                                         \
        __WEIR_TOUCH(last, sizeof(*last), WR_ABI_WRITE);                                           \
        return __real_##name arguments;                                                            \
    }
#define __WEIR_WRITERS(T, suffix)                                                                  \
    __WEIR_WRITER(void, sincos##suffix, (T x, T * s, T * c), (x, s, c), s, c)                      \
    __WEIR_WRITER(T, modf##suffix, (T x, T * out), (x, out), out, out)                             \
    __WEIR_WRITER(T, frexp##suffix, (T x, int *out), (x, out), out, out)                           \
    __WEIR_WRITER(T, remquo##suffix, (T x, T y, int *out), (x, y, out), out, out)

__WEIR_WRITERS(double, )
__WEIR_WRITERS(float, f)
#endif
}
#pragma GCC visibility pop
