/* The nested ranges and the marks of NVTX and ROCTx, which weir's timeline shows. */
#ifndef WEIR_RUNTIME_RANGES_H
#define WEIR_RUNTIME_RANGES_H

#pragma GCC system_header

#include <weir/check.h>

/* The results are no depths, which a program gets only under the vendor's profiler. */
#define WEIR_RANGES(vendor)                                                                        \
    static inline int vendor##RangePushA(const char *name)                                         \
    {                                                                                              \
        weir_range_push(name);                                                                     \
        return 0;                                                                                  \
    }                                                                                              \
    static inline int vendor##RangePush(const char *name)                                          \
    {                                                                                              \
        return vendor##RangePushA(name);                                                           \
    }                                                                                              \
    static inline int vendor##RangePop(void)                                                       \
    {                                                                                              \
        weir_range_pop();                                                                          \
        return 0;                                                                                  \
    }                                                                                              \
    static inline void vendor##MarkA(const char *name)                                             \
    {                                                                                              \
        weir_range_push(name);                                                                     \
        weir_range_pop();                                                                          \
    }                                                                                              \
    static inline void vendor##Mark(const char *name)                                              \
    {                                                                                              \
        vendor##MarkA(name);                                                                       \
    }

WEIR_RANGES(nvtx)
WEIR_RANGES(roctx)
#undef WEIR_RANGES

#endif
