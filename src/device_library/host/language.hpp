/* The keywords and C library of device code. The prelude is C++11, and includes only the smallest
 * system headers: the others would take most of a compile's time. */
#include <float.h>
#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#define WEIR_ON_HOST 1
#define __CUDACC__ 1

/* Markers for the rewriter, which removes them. */
#undef __device__
#define __global__ __weir_global
#define __device__ __weir_device
#define __constant__ __weir_device
#define __managed__ __weir_device
#define __shared__ __weir_shared
#define __launch_bounds__(...) __weir_bounds(__VA_ARGS__)

/* Tells libweir, in the preprocessor's output, which options the compiler has. */
#ifdef __clang__
enum { __weir_clang = __clang_major__ };
#else
enum { __weir_gcc = __GNUC__ };
#endif

#define __grid_constant__
#define __noinline__
#define __maxnreg__(count)
/* A host compiler would keep what these point to in registers across a barrier. */
#define __restrict__
#define __restrict

#define __WEIR_HIDDEN __attribute__((visibility("hidden")))
#define __WEIR_UNOBSERVED __attribute__((no_sanitize("thread", "alignment")))

typedef long clock_t;

extern "C" {
__WEIR_HIDDEN unsigned long long __weir_barrier_at(int vote, unsigned line) noexcept;
__WEIR_HIDDEN void __weir_grid_barrier(unsigned line) noexcept;
__WEIR_HIDDEN unsigned long long __weir_wide_warp(unsigned operation, unsigned long long mask,
                                                  unsigned long long value, unsigned lane) noexcept;
__WEIR_HIDDEN void __weir_fence() noexcept;
__WEIR_HIDDEN void __weir_bad_mask(unsigned long long mask) noexcept;
__WEIR_HIDDEN void __weir_pause() noexcept;
__WEIR_HIDDEN unsigned long long __weir_clock() noexcept;
__WEIR_HIDDEN __attribute__((noreturn)) void
__weir_fault(const char *condition, const char *file, unsigned line, const char *function) noexcept;
__WEIR_HIDDEN extern __thread char __weir_dynamic_shared[];

/* The linker sends these to the module's own versions where it has them. */
int printf(const char *format, ...);
void *malloc(size_t size) noexcept;
void free(void *ptr) noexcept;
void *memcpy(void *dst, const void *src, size_t size) noexcept;
void *memmove(void *dst, const void *src, size_t size) noexcept;
void *memset(void *dst, int value, size_t size) noexcept;
clock_t clock() noexcept;
}

#define assert(...)                                                                                \
    ((__VA_ARGS__) ? (void)0 : __weir_fault(#__VA_ARGS__, __FILE__, __LINE__, __func__))
#define __trap() __weir_fault(nullptr, __FILE__, __LINE__, __func__)
#define __brkpt() __trap()
#define __builtin_trap() __trap()
#ifndef __clang__
#define __builtin_assume(condition) ((void)0)
#endif

inline long long clock64()
{
    return (long long)__weir_clock();
}

namespace __weir
{
/* Initialises the reference that an `extern __shared__` declaration becomes. */
template <class Reference> struct dynamic_shared;
template <class T> struct dynamic_shared<T &> {
    static T &get()
    {
        return *(T *)__weir_dynamic_shared;
    }
};

template <class T> T declared();
template <class Pointer> struct pointee;
template <class T> struct pointee<T *> {
    typedef T type;
};
} // namespace __weir
