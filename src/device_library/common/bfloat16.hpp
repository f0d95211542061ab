/* <cuda_bf16.h>, <hip/hip_bf16.h> and <hip/hip_bfloat16.h>. hipRTC has only the last one's type. */
#pragma once

#if defined(__NVCC__) && !defined(WEIR_ON_HOST) || defined(__CUDACC_RTC__)
#include <cuda_bf16.h>
#define __WEIR_HIP_NAMES
#elif !defined(WEIR_ON_HOST) && !defined(__HIPCC_RTC__) && __has_include(<hip/hip_bf16.h>)
#include <hip/hip_bf16.h>
typedef __hip_bfloat16 __nv_bfloat16, nv_bfloat16;
typedef __hip_bfloat162 __nv_bfloat162, nv_bfloat162;
#else
#include "half.hpp"
__WEIR_SMALL_TYPES(__nv_bfloat16, __nv_bfloat162, __weir::small_format<7>)
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

template <> struct __weir::format_of<__nv_bfloat16> : __weir::small_format<7> {
};
__WEIR_SMALL_FUNCTIONS(__nv_bfloat16, __nv_bfloat162, bfloat16)
#define __WEIR_HIP_NAMES
#endif

#ifdef __WEIR_HIP_NAMES
typedef __nv_bfloat16 __hip_bfloat16;
typedef __nv_bfloat162 __hip_bfloat162;
typedef __nv_bfloat16_raw __hip_bfloat16_raw;
typedef __nv_bfloat162_raw __hip_bfloat162_raw;
#if !defined(__HIP_PLATFORM_AMD__) || defined(__HIPCC_RTC__) && !defined(_HIP_BFLOAT16_H_)
typedef __nv_bfloat16 hip_bfloat16;
#endif
#endif
