/* The programs here are valid CUDA, and give status 0 on a GPU too. */
#include <cstdio>
#include <cuda_runtime.h>

static int failures;

#define EXPECT(...)                                                                                \
    ((__VA_ARGS__) ? 0 : (failures++, std::printf("%s:%d: %s\n", __FILE__, __LINE__, #__VA_ARGS__)))
#define OK(...) EXPECT((__VA_ARGS__) == cudaSuccess)
/* The call gives the error, and leaves it to be taken once. */
#define REFUSED(error, ...)                                                                        \
    EXPECT((__VA_ARGS__) == (error) && cudaGetLastError() == (error) &&                            \
           cudaGetLastError() == cudaSuccess)

static inline int *new_ints(size_t count = 1)
{
    int *ints = nullptr;

    OK(cudaMalloc(&ints, count * sizeof(int)));
    OK(cudaMemset(ints, 0, count * sizeof(int)));
    return ints;
}

static inline int value_at(const int *device_int)
{
    int value = -1;

    OK(cudaGetLastError());
    OK(cudaMemcpy(&value, device_int, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}
