/* What NVRTC lacks of nvcc and of HIP. It follows common/kernel/standard.cuh. */
#if !defined(WEIR_ON_HIP) && !defined(WEIR_ON_CUDA)
#define WEIR_ON_CUDA 1
#endif

/* libcu++ defines the limits again, in other words. */
#pragma nv_diag_suppress 47

#define INFINITY __INFINITY__
#define NAN __NAN__
#ifndef offsetof
#define offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))
#endif

/* HIP's warp functions take no mask. NVIDIA dropped the ones of these names at sm_70. */
#define __shfl(...) __shfl_sync(0xffffffffU, __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(0xffffffffU, __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(0xffffffffU, __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(0xffffffffU, __VA_ARGS__)

/* These three macros only rename, since libcu++ has types of the same names. */
#define __ballot weir_ballot
#define __any weir_any
#define __all weir_all

static __device__ __forceinline__ unsigned __ballot(int predicate)
{
    return __ballot_sync(__activemask(), predicate);
}

static __device__ __forceinline__ int __any(int predicate)
{
    return __any_sync(__activemask(), predicate);
}

static __device__ __forceinline__ int __all(int predicate)
{
    return __all_sync(__activemask(), predicate);
}

static __device__ __forceinline__ unsigned __lane_id()
{
    unsigned lane;

    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}
