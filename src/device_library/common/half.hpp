/* <cuda_fp16.h> and <hip/hip_fp16.h>, for the host and AMD. AMD's types are HIP's own. */
#pragma once
#include "small_float.hpp"

#ifdef WEIR_ON_HOST
__WEIR_SMALL_TYPES(__half, __half2, __weir::small_format<10>)
typedef __half half;
typedef __half2 half2;
#elif !defined(__HIPCC_RTC__)
#include <hip/hip_fp16.h>
#endif
typedef __half __nv_half, nv_half;
typedef __half2 __nv_half2, nv_half2;

template <> struct __weir::format_of<__half> : __weir::small_format<10> {
};
__WEIR_SMALL_FUNCTIONS(__half, __half2, half)

/* In CUDA these hold if they do for both halves, and in HIP if they do for either. */
#if !defined(WEIR_ON_HOST) && !defined(__HIP_NO_HALF_OPERATORS__)
__WEIR_SMALL_OURS(bool, operator!=, (const __half2 &a, const __half2 &b), __hbneu2(a, b))
__WEIR_SMALL_OURS(bool, operator<=, (const __half2 &a, const __half2 &b), __hble2(a, b))
__WEIR_SMALL_OURS(bool, operator>=, (const __half2 &a, const __half2 &b), __hbge2(a, b))
#endif
