/* The ways in which people declare kernels and shared memory. */
#include "expect.cuh"

typedef unsigned long long uint64_t;
typedef long long int int64_t;
static_assert(uint64_t(-1) >> 63 == 1 && int64_t(-1) < 0, "");

extern "C" __global__ void __launch_bounds__(192) declared_first(int *);

extern "C" {
__global__ void in_a_block(int *result)
{
    DONE();
}
}

namespace outer
{
namespace inner
{
struct counter {
    int failed, done;
};
extern "C" __global__ void in_a_namespace(counter *result)
{
    atomicAdd(&result->done, 1);
}
__global__ void qualified(counter *result);
} // namespace inner
} // namespace outer

__global__ void outer::inner::qualified(counter *result)
{
    atomicAdd(&result->done, 1);
}

extern "C" void __global__ declared_first(int *result)
{
    const char *text = "__global__ void fake() { } <<<1, 1>>> asm(\"x\");";
    const char *raw = R"x(" } __shared__ )" )x";

    EXPECT(text[0] == '_' && raw[2] == '}' && '}' == 125 && 1'000 == 1000);
    DONE();
}

extern "C" __global__ void __launch_bounds__(2 * 64, 1) bounded(int *__restrict__ result)
{
    DONE();
}

extern "C" __global__ void same_name(int *same_name)
{
    atomicAdd(&same_name[1], 1);
}

__global__ void __launch_bounds__(96) overloaded(int *other_name);

__global__ void overloaded(float *)
{
}

__global__ void overloaded(int *result)
{
    DONE();
}

template <class T, int N = 2> __global__ void __launch_bounds__(N * 32) generic(T *result)
{
    EXPECT(N == 7);
    DONE();
}
template __global__ void generic<int, 7>(int *);
template <> __global__ void generic<int, 1 + (3 > 2)>(int *result)
{
    DONE();
}

template <class T> __device__ T *dynamic_memory()
{
    extern __shared__ __align__(16) unsigned char bytes[];
    return reinterpret_cast<T *>(bytes);
}

template <class T, int N> __device__ T from_the_other_end(T value)
{
    __shared__ T line[N];

    line[thread_number()] = value;
    __syncthreads();
    value = line[N - 1 - thread_number()];
    __syncthreads();
    return value;
}

KERNEL(static_shared)
{
    static __shared__ int first, second[2][3];
    __shared__ alignas(64) volatile char aligned[3];
    int me = thread_number();

    if (me == 63) {
        first = blockIdx.x;
        second[1][2] = 5;
        aligned[2] = 6;
    }
    EXPECT(from_the_other_end<int, 64>(me) == 63 - me);
    EXPECT(from_the_other_end<double, 64>(me + 0.5) == 63.5 - me);
    EXPECT(first == blockIdx.x && second[1][2] == 5 && aligned[2] == 6);
    EXPECT((size_t)aligned % 64 == 0);
    DONE();
}

extern __shared__ float at_file_scope[];
__shared__ int fixed_at_file_scope[64];

KERNEL(dynamic_shared)
{
    extern __shared__ int words[], pairs[][2];
    int me = thread_number();

    words[me] = me + blockIdx.x;
    fixed_at_file_scope[me] = -me;
    __syncthreads();
    EXPECT(pairs[(63 - me) / 2][(63 - me) % 2] == 63 - me + blockIdx.x);
    EXPECT(__float_as_int(at_file_scope[5]) == 5 + blockIdx.x);
    EXPECT(dynamic_memory<int>() == words && (void *)&words == (void *)words);
    EXPECT(fixed_at_file_scope[63 - me] == me - 63);
    DONE();
}

KERNEL(shared_in_a_lambda)
{
    if (blockIdx.x > 1000)
        goto end;
    extern __shared__ int cells[];
    cells[thread_number()] = thread_number();
    __syncthreads();
    EXPECT([=](int i) { return cells[i]; }(7) == 7);
end:
    DONE();
}

static __device__ int set_by_name;
static __constant__ float also_set[2] = {1, 2};
__device__ const short fixed[] = {4, 5, 6};

KERNEL(variables)
{
    EXPECT(set_by_name == 0x07070707 && also_set[1] == 0 && fixed[thread_number() % 3] >= 4);
    DONE();
}

struct shape {
    __device__ virtual int sides() const = 0;
};
struct square : shape {
    __device__ int sides() const override
    {
        return 4;
    }
};

static __device__ __noinline__ int factorial(int n)
{
    return n < 2 ? 1 : n * factorial(n - 1);
}

__constant__ int primes[] = {2, 3, 5, 7};

KERNEL(objects)
{
    square tile;
    int *one = new int(3), *many = (int *)malloc(4 * sizeof(int));

    EXPECT(opaque<shape *>(&tile)->sides() == 4 && factorial(opaque(5)) == 120);
    EXPECT(one != nullptr && many != nullptr && (size_t)many % 16 == 0);
    memcpy(opaque(many), primes, sizeof(primes));
    EXPECT(many[*opaque(one)] == 7);
    delete one;
    free(many);
    DONE();
}

struct alignas(64) line {
    int first;
};

KERNEL(heap_forms)
{
    size_t size = opaque(40);
    char *cleared = (char *)malloc(size);

    if (cleared != nullptr)
        memset(cleared, 0, size);
    EXPECT(opaque(cleared)[39] == 0);
    free(cleared);
#ifdef WEIR_ON_HOST /* NVRTC has no aligned new */
    line *lines = opaque(new line[3]);
    EXPECT((size_t)lines % 64 == 0);
    delete[] lines;
#endif
    DONE();
}

struct handle {
    int *result;

    __device__ handle(const handle &other) : result(other.result)
    {
        EXPECT(!"copied");
    }
    __device__ ~handle()
    {
        EXPECT(!"destroyed");
    }
};

extern "C" __global__ void by_bytes(handle own)
{
    int *result = own.result++; /* each thread has its own */

    __syncthreads();
    EXPECT(own.result == result + 1);
    DONE();
}

struct cell {
    int value;

    __device__ cell()
    {
    }
    __device__ ~cell()
    {
    }
};

static __device__ __noinline__ int lacks_a_return(int *out, int count)
{
    for (int i = 0; i < count; i++)
        out[i] = 7;
}

KERNEL(loose_ends)
{
    __shared__ cell cells[64];
    extern __shared__ int twice[];
    int me = thread_number();

    lacks_a_return(&cells[me].value, opaque(1));
    twice[me] = cells[me].value;
    extern __shared__ int twice[];
    EXPECT(twice[me] == 7);
    static_assert(sizeof(pow(1.5f, 2)) == 4 && sizeof(pow(1.5, 2)) == 8, "");
    EXPECT(pow(opaque(3), 20) == 3486784401.0 && pow(opaque(1.5f), 2) == 2.25f);
    DONE();
}
