/* Compiler attributes and small arithmetic that every layer uses. */
#ifndef WR_BASE_MACROS_H
#define WR_BASE_MACROS_H

#include <weir.h>

#define WR_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define WR_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define WR_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define WR_COLD __attribute__((cold))
/* For the paths that are timed against the vendor's own calls. Hot functions are laid out together,
 * which counts because each vendor call empties the processor's first caches. */
#define WR_HOT __attribute__((hot))
#define WR_INLINE static inline __attribute__((always_inline))
#define WR_NOINLINE __attribute__((noinline))
#define WR_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define WR_CONTAINER(pointer, type, member)                                                        \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

#define WR_KIB ((size_t)1 << 10)
#define WR_MIB ((size_t)1 << 20)
#define WR_GIB ((size_t)1 << 30)
#define WR_CACHE_LINE 64

/* Returns a failure from the calling function; use it only while nothing is owned. */
#define WR_TRY(expression)                                                                         \
    do {                                                                                           \
        weir_status tried = (expression);                                                          \
        if (WR_UNLIKELY(tried != WEIR_OK))                                                         \
            return tried;                                                                          \
    } while (0)

static inline size_t wr_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t wr_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* `step` is a power of two. */
static inline size_t wr_round_up(size_t value, size_t step)
{
    return (value + step - 1) & ~(step - 1);
}

#endif
