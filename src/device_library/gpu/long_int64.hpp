/* The run-time compilers make int64_t a long long, and nvcc a long. */
#if defined(__CUDACC_RTC__) && __has_include(<cuda/std/cstdint>)
#include <cuda/std/cstdint>
#endif

#define int64_t __weir_int64_t
#define uint64_t __weir_uint64_t
typedef long int64_t;
typedef unsigned long uint64_t;

// clang-format off
namespace std { using ::int64_t; using ::uint64_t; }
#ifdef __CUDACC_RTC__
namespace cuda { namespace std { using ::int64_t; using ::uint64_t; } }
#endif
// clang-format on
