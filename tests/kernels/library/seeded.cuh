/* Inputs that are the same on every backend, and the way that results are stored. Thread t stores
 * its i-th result in row i, and the row's line in the source with it. */
#pragma once
#include <stdint.h>
#include <string.h>

enum { THREADS = 256 };

struct results {
    uint64_t *at;
    int *line;
    uint64_t state;

    __device__ results(uint64_t *values, int *lines)
        : at(values + threadIdx.x), line(lines), state(threadIdx.x)
    {
    }
    /* SplitMix64 */
    __device__ uint64_t random()
    {
        uint64_t x = state += 0x9e3779b97f4a7c15ULL;

        x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ULL;
        x = (x ^ x >> 27) * 0x94d049bb133111ebULL;
        return x ^ x >> 31;
    }
    /* Of any length. */
    __device__ long long integer()
    {
        long long x = (long long)random();
        return x >> random() % 64;
    }
    /* A number with that many bits of fraction and of exponent. Most are near 1, some have few
     * digits, and the others are anywhere, at the ends of the range, zero or infinite. */
    __device__ uint64_t floating(int fraction_bits, int exponent_bits)
    {
        const uint64_t top = (1ULL << exponent_bits) - 1, kind = random() % 16, sign = random() & 1;
        uint64_t fraction = random() >> (64 - fraction_bits), exponent = random();

        exponent = kind < 9     ? top / 2 - 4 + exponent % 12
                   : kind < 12  ? exponent % top
                   : kind == 12 ? exponent % 2
                   : kind == 13 ? top - 1
                   : kind == 14 ? 0
                                : top;
        if (kind < 3)
            fraction &= 7ULL << (fraction_bits - 3);
        return (sign << exponent_bits | exponent) << fraction_bits | (kind < 14 ? fraction : 0);
    }
    __device__ float single()
    {
        return __uint_as_float((unsigned)floating(23, 8));
    }
    __device__ double twice()
    {
        return __longlong_as_double((long long)floating(52, 11));
    }

    __device__ void put(int where, uint64_t value)
    {
        *at = value;
        at += THREADS;
        if (threadIdx.x == 0)
            *line = where;
        line++;
    }
};

/* All NaNs count as one. */
__device__ inline uint64_t word_of(double x)
{
    return x != x ? 1 : (uint64_t)__double_as_longlong(x);
}

#define WHOLE(...) out.put(__LINE__, (uint64_t)(__VA_ARGS__))
#define REAL(...) out.put(__LINE__, word_of((double)(__VA_ARGS__)))
#define KERNEL(name)                                                                               \
    __device__ __forceinline__ void name##_rows(results &out);                                     \
    extern "C" __global__ void __launch_bounds__(THREADS) name(uint64_t *values, int *lines)       \
    {                                                                                              \
        results out(values, lines);                                                                \
        name##_rows(out);                                                                          \
    }                                                                                              \
    __device__ __forceinline__ void name##_rows(results &out)
