/* Each kernel stores a number of its own. */
#include <stddef.h>
#include <stdint.h>

#pragma nv_diag_suppress 177 /* the static kernels are unused */

#define STORES(number)                                                                             \
    {                                                                                              \
        *out = number;                                                                             \
    }

// clang-format off
__global__ void plain(int *out) STORES(1)
__global__ void plainer(int *out) STORES(-1)
static __global__ void hidden(int *out) STORES(2)
__global__ void twice(int *out) STORES(3)
__global__ void twice(unsigned *out) STORES(4)
template <int N> __global__ void once(int *out) STORES(N)
template __global__ void once<5>(int *);

template <class T> struct box {};
enum side { left, right };

namespace md
{
__constant__ int table[4] = {1, 2, 3, 4};
namespace inner { __device__ double total; }
static __global__ void hidden(int *out) STORES(6 + table[0] - 1)

template <class T, class V, bool B> __global__ void step(int *out) STORES(7 + B)
template __global__ void step<double, double3, false>(int *);
template __global__ void step<double, double3, true>(int *);

template <class T, size_t N, short M> __global__ void mixed(int *out) STORES(N)
template __global__ void mixed<const uint4 *, 9, -1>(int *);
template __global__ void mixed<box<box<uint64_t>>, 10, 0>(int *);
template __global__ void mixed<long, 11, 0>(int *);
template __global__ void mixed<long long, 11, 0>(int *);

template <side S> __global__ void face(int *out) STORES(12 + S)
template __global__ void face<left>(int *);
template __global__ void face<right>(int *);
} // namespace md

__device__ char flags[3];
extern "C" __global__ void last(int *out) STORES(14 + flags[0])
