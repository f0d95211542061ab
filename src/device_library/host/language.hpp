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
#ifdef __clang__
#define __WEIR_UNOBSERVED __attribute__((no_sanitize("thread")))
#else
#define __WEIR_UNOBSERVED __attribute__((no_sanitize_thread))
#endif

typedef long clock_t;

extern "C" {
__WEIR_HIDDEN unsigned __weir_barrier(int vote) noexcept;
__WEIR_HIDDEN unsigned long long __weir_warp(unsigned operation, unsigned mask,
                                             unsigned long long value, unsigned lane) noexcept;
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
template <bool Condition, class T = void> struct when {
};
template <class T> struct when<true, T> {
    typedef T type;
};
/* Keeps a parameter out of template argument deduction. */
template <class T> using given = typename when<true, T>::type;

template <class To, class From> inline To bits(From from)
{
    To to = To();
    __builtin_memcpy(&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
    return to;
}

/* Initialises the reference that an `extern __shared__` declaration becomes. */
template <class Reference> struct dynamic_shared;
template <class T> struct dynamic_shared<T &> {
    static T &get()
    {
        return *(T *)__weir_dynamic_shared;
    }
};

template <unsigned... I> struct indices {
};
template <unsigned N, unsigned... I> struct count_to : count_to<N - 1, N - 1, I...> {
};
template <unsigned... I> struct count_to<0, I...> {
    typedef indices<I...> type;
};

template <class... Rest> constexpr unsigned first(unsigned value, Rest...)
{
    return value;
}

/* The rewriter names one of these after each kernel. */
template <class Function, Function *Kernel, unsigned Bound> struct describe;
template <class... P, void (*Kernel)(P...), unsigned Bound>
struct describe<void(P...), Kernel, Bound> {
    /* wr_abi_kernel, with the true type of the address so that it is a constant. */
    struct entry {
        void (*address)(P...);
        void (*invoke)(void *const *args);
        const wr_abi_parameter *parameters;
        unsigned parameter_count, launch_bound;
    };
    static_assert(sizeof(entry) == sizeof(wr_abi_kernel), "entry must follow wr_abi_kernel");

    template <unsigned... I> __WEIR_UNOBSERVED static void call(void *const *args, indices<I...>)
    {
        (void)args;
        Kernel(*(P *)args[I]...);
    }
    __WEIR_UNOBSERVED static void invoke(void *const *args)
    {
        call(args, typename count_to<sizeof...(P)>::type());
    }
    static const wr_abi_parameter parameters[sizeof...(P) + 1];
    static const entry value;
};
template <class... P, void (*Kernel)(P...), unsigned Bound>
const wr_abi_parameter describe<void(P...), Kernel, Bound>::parameters[sizeof...(P) + 1] = {
    {sizeof(P), alignof(P)}..., {sizeof(entry), 0}};
template <class... P, void (*Kernel)(P...), unsigned Bound>
const typename describe<void(P...), Kernel, Bound>::entry
    describe<void(P...), Kernel, Bound>::value = {Kernel, invoke, parameters, sizeof...(P), Bound};

/* Drops the noexcept that a kernel's type may have. */
template <class Result, class... P> auto plain(Result (*)(P...)) -> Result (*)(P...);
template <class Pointer> struct pointee;
template <class T> struct pointee<T *> {
    typedef T type;
};
} // namespace __weir
