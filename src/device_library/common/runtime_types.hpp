/* The runtime's types that a header shared with host code names in its prototypes. */
#pragma once

#if defined(WEIR_ON_HOST) || defined(__HIP_PLATFORM_AMD__)
typedef enum cudaError { cudaSuccess = 0 } cudaError_t;
typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st *cudaEvent_t;
#endif
#if defined(WEIR_ON_HOST) || !defined(__HIP_PLATFORM_AMD__) || defined(__HIPCC_RTC__)
typedef enum hipError_t { hipSuccess = 0 } hipError_t;
typedef struct ihipStream_t *hipStream_t;
typedef struct ihipEvent_t *hipEvent_t;
#endif
