/* For kernels that test themselves. result[0] receives the line of a failed expectation, and
 * result[1] counts the threads that reach DONE. */
#define EXPECT(...) ((__VA_ARGS__) ? (void)0 : (void)atomicCAS(&result[0], 0, __LINE__))
#define DONE() atomicAdd(&result[1], 1)
#define KERNEL(name) extern "C" __global__ void name(int *result)

static __device__ int thread_number()
{
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

/* Hides a value from the optimiser, so that the operation on it is really carried out. */
template <class T> __device__ T opaque(T value)
{
    volatile T copy = value;
    return copy;
}
