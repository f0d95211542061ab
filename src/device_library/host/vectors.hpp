/* The variables that place a thread. */

/* libweir writes these between threads. No thread sees them change, so they can be const: the
 * compiler then reads them once, and does not report the reads to the checker. GCC would, for a
 * type with a constructor such as dim3. */
extern "C" {
__WEIR_HIDDEN extern const __thread uint3 threadIdx, blockIdx, blockDim, gridDim;
}
constexpr int warpSize = 32;
