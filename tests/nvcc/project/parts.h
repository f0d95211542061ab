/* A program whose device code is spread over two files, beside C and C++. */
#include <cuda_runtime.h>

#ifdef __CUDACC__
extern __constant__ int base;
extern __managed__ int calls;
__device__ int weigh(int n);
template <int N> __global__ void fill(int *out);
void run_part(int *out);
#endif

#ifdef __cplusplus
extern "C"
#endif
    int
    download(const int *device_int);
