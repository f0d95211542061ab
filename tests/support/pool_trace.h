/* The random trace on which the test and the benchmark hold a pool to its memory bound. */
#ifndef WEIR_TESTS_POOL_TRACE_H
#define WEIR_TESTS_POOL_TRACE_H

#include <weir.h>

enum { POOL_TRACE_MAX_LIVE = 1024 };

struct pool_trace_peaks {
    size_t used, reserved;
};

/* Each step frees the block in a random one of `live` places and puts a new one there, of 256 B to
 * 256 MiB with each power of two as likely. Device 0's pool must not have been used before. */
weir_status pool_trace_run(uint64_t seed, int steps, size_t live, struct pool_trace_peaks *peaks);

/* 1.3 times the peak used, plus 64 MiB. */
static inline size_t pool_trace_bound(size_t peak_used)
{
    return peak_used / 10 * 13 + ((size_t)64 << 20);
}

#endif
