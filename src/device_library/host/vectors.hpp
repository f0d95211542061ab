/* The variables that place a thread. */

/* libweir writes these between threads. No thread sees them change, so they can be const: the
 * compiler then reads them once, and does not report the reads to the checker. GCC would, for a
 * type with a constructor such as dim3. Unchecked code has a loop of its own over threadIdx. */
extern "C" {
__WEIR_HIDDEN extern const __thread uint3 blockIdx, blockDim, gridDim;
#ifdef __WEIR_OBSERVED
__WEIR_HIDDEN extern const __thread uint3 threadIdx;
#else
__WEIR_HIDDEN extern __thread uint3 threadIdx;
#endif
}
constexpr int warpSize = __WEIR_WARP_SIZE;
