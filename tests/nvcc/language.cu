/* Launches, kernels' declarations, lambdas, __CUDA_ARCH__ and variables. */
#include "expect.cuh"

#include <stdexcept>
#include <type_traits>
#include <vector>

struct point {
    int x, y;
};

// clang-format off
template <typename T, int Factor = 3, typename = typename std::enable_if<(Factor > 0)>::type>
__global__ void __launch_bounds__(64) times(T *out, const T value) { *out = value * Factor; }
template <> __global__ void times<int, 100, void>(int *out, const int) { *out = -100; }
template <template <class> class Trait, class... Rest>
__global__ void count(int *out, Rest...) { *out = sizeof...(Rest) + Trait<int>::value; }
__global__ void store(int *out, point p, unsigned, long extra = 7);
__global__ void store(int *out, point p, unsigned, long extra) { *out = p.x * p.y + extra; }
__global__ void store(int out[], std::size_t n) { out[0] = -(int)n; }
extern "C" __global__ void plain_c(int *out) { *out = 11; }
static void __global__ nothing(void) {}
static_assert(sizeof(pow(1.5f, 2)) == 8 && sizeof(std::pow(1.5f, 2)) == 8, "nvcc follows C++");
namespace outer { namespace inner {
template <class T> __global__ void total(T *total) { atomicAdd(total, (T)threadIdx.x); }
extern "C" __global__ void nested_c(int *out) { *out = 12; }
namespace { __global__ void unnamed(int *out) { *out = 13; } }
} }
__global__ void reverse(int *out) {
    extern int __shared__ slots[];
    __shared__ int offset;
    slots[threadIdx.x] = threadIdx.x;
    if (threadIdx.x == 0) offset = 100;
    __syncthreads();
    if (threadIdx.x == 0) *out = offset + slots[blockDim.x - 1];
}
#define LAUNCH(kernel, ...) kernel<<<dim3(1), 1>>>(__VA_ARGS__)

static int launched(int *out) { times<<<1, 1>>>(out, 1); return 2; }
static int thrown() { throw std::runtime_error("no launch"); }

static void launches(int *out)
{
    times<<<1, 1>>>(out, 5);
    EXPECT(value_at(out) == 15);
    ::times<int, (16 >> 2)> << <1, 2 >> 1 >> > (out, 'A');
    EXPECT(value_at(out) == 260);
    times<int, 100><<<1, 1>>>(out, 1);
    EXPECT(value_at(out) == -100);
    count<std::is_signed><<<1, 1>>>(out, 1.0, 'c');
    EXPECT(value_at(out) == 3);
    store<<<1, 1>>>(out, {2, 3}, 0);
    EXPECT(value_at(out) == 13);
    if (out) LAUNCH(store, out, 4); else (nothing)<<<1, 1>>>();
    EXPECT(value_at(out) == -4);
    struct { void (*kernels[3])(int *); } table = {{plain_c, outer::inner::nested_c, outer::inner::unnamed}}, *entry = &table;
    for (int i = 0; i < 3; i++) {
        entry->kernels[i]<<<1, 1>>>(out);
        EXPECT(value_at(out) == 11 + i);
    }
    outer::inner::total<<<1, 2 * launched(out)>>>(out);
    EXPECT(value_at(out) == 3 + 6);
    try { store<<<5, 5>>>(out, thrown()); } catch (const std::runtime_error &) {}
    reverse<<<1, 8, 8 * sizeof(int)>>>(out);
    EXPECT(value_at(out) == 107);
    times<<<1, 65>>>(out, 1);
    EXPECT(cudaGetLastError() != cudaSuccess);
}

__host__ __device__ int side()
{
#ifdef __CUDA_ARCH__
    return __CUDA_ARCH__;
#else
    return 0;
#endif
}

struct shape {
    __device__ shape(int n) : sides{n} {}
    __device__ virtual int corners() const { return sides + threadIdx.x; }
    __device__ auto operator()(int n) const { return n * corners(); }
    int sides;
};

template <class F> __global__ void apply(int *out, F f) { *out = f(); }

template <int N> static void lambdas(int *out)
{
    std::vector<int> numbers{N, 2 * N};
    int first = numbers[0];
#ifndef __CUDA_ARCH__
    [&] { numbers.clear(); }();
#endif
    apply<<<1, 1>>>(out, [=] __device__ () { return first; });
    EXPECT(value_at(out) == N);
    auto second = [first] __host__ __device__ () { return 2 * first; };
    apply<<<1, 1>>>(out, second);
    EXPECT(value_at(out) == second());
    apply<<<1, 1>>>(out, [first] __device__ () { return shape(4)(first); });
    EXPECT(value_at(out) == 4 * N);
    apply<<<1, 1>>>(out, [] __device__ { return side(); });
    EXPECT(value_at(out) == 860 && side() == 0);
}

__device__ int twice(int n) { return 2 * n; }
__device__ int (*chosen)(int) = twice;
__device__ int counter = 5, *pointer, unused[3];
namespace tables { __constant__ point corners[2] = {{1, 2}, {3, 4}}; namespace { __device__ int hidden; } }
static __device__ __managed__ int tally = 40;
__managed__ int row[3] = {1, 2, 3};
namespace tables { template <class T, int = 2> __constant__ T weights[2]; }
template <class T> static __device__ T start = T(4);
static struct counted { counted() { puts("constructed"); } } once;

__global__ void use_variables()
{
    *pointer = chosen(counter++) + tables::corners[1].y + tables::hidden;
    row[2] += tally++;
}

template <class T> __global__ void weigh(int *out) { *out = start<T> * tables::weights<T>[1]; }
// clang-format on

static void variable_templates(int *out)
{
    const double reals[2] = {0, 2.5};
    const int whole[2] = {0, 7};
    size_t size = 0;

    OK(cudaMemcpyToSymbol(tables::weights<double>, reals, sizeof reals));
    OK(cudaMemcpyToSymbol(tables::weights<int>, whole, sizeof whole));
    OK(cudaMemcpyToSymbol(start<int>, whole + 1, sizeof(int)));
    weigh<double><<<1, 1>>>(out);
    EXPECT(value_at(out) == 10);
    weigh<int><<<1, 1>>>(out);
    EXPECT(value_at(out) == 49);
    OK(cudaGetSymbolSize(&size, tables::weights<point, 3>));
    EXPECT(size == 2 * sizeof(point));
}

static void variables(int *out)
{
    const int hundred = 100, nine = 9;
    int value = 0;
    size_t size = 0;

    OK(cudaMemcpyToSymbol(pointer, &out, sizeof out));
    OK(cudaMemcpyToSymbol(tables::hidden, &hundred, sizeof(int)));
    OK(cudaMemcpyToSymbol(tables::corners, &nine, sizeof(int), 3 * sizeof(int)));
    tally++;
    use_variables<<<1, 1>>>();
    EXPECT(value_at(out) == 119);
    OK(cudaDeviceSynchronize());
    EXPECT(tally == 42 && row[2] == 44 && sizeof row == 3 * sizeof(int));
    OK(cudaMemcpyFromSymbol(&value, counter, sizeof value));
    EXPECT(value == 6);
    OK(cudaGetSymbolSize(&size, unused));
    EXPECT(size == sizeof unused);
    REFUSED(cudaErrorInvalidValue, cudaMemcpyToSymbol(counter, &nine, sizeof(int), 1));
    REFUSED(cudaErrorInvalidSymbol, cudaMemcpyToSymbol(failures, &nine, sizeof(int)));
}

int main()
{
    int *out = new_ints();

#ifdef __x86_64__
    asm volatile("pause");
#endif
    launches(out);
    lambdas<1>(out);
    lambdas<7>(out);
    variables(out);
    variable_templates(out);
    return failures != 0;
}
