// Common GPU bugs in plain CUDA, each in a faulty and a mended form, to try a checker on.
//   bugs            lists them
//   bugs NAME       runs one, faulty
//   bugs --mended   runs all, mended
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

constexpr int threads = 128;
constexpr size_t bytes = threads * sizeof(int);

// Set up for each bug. `in` and `out` are cleared.
static int *in, *out;
static cudaStream_t first, second;
static volatile int sink;

// For the calls that must succeed even in a faulty form.
static void ok(cudaError_t error)
{
    if (error != cudaSuccess) {
        (void)std::fprintf(stderr, "bugs: %s\n", cudaGetErrorString(error));
        std::exit(2);
    }
}

static void wait_for_first(bool faulty)
{
    if (!faulty)
        ok(cudaStreamSynchronize(first));
}

__global__ void store(int *to)
{
    to[threadIdx.x] = 1;
}

__global__ void copy(int *to, const int *from)
{
    to[threadIdx.x] = from[threadIdx.x];
}

// Streams and the host.

static void kernels_race(bool faulty)
{
    store<<<1, threads, 0, first>>>(in);
    wait_for_first(faulty);
    copy<<<1, threads, 0, second>>>(out, in);
}

static void copy_races_kernel(bool faulty)
{
    store<<<1, threads, 0, first>>>(in);
    wait_for_first(faulty);
    ok(cudaMemcpyAsync(out, in, bytes, cudaMemcpyDeviceToDevice, second));
}

static void pinned_read_early(bool faulty)
{
    int *pinned;

    ok(cudaMallocHost(&pinned, bytes));
    ok(cudaMemcpyAsync(pinned, in, bytes, cudaMemcpyDeviceToHost, first));
    wait_for_first(faulty);
    sink = pinned[7];
    ok(cudaStreamSynchronize(first));
    ok(cudaFreeHost(pinned));
}

static void managed_read_early(bool faulty)
{
    int *managed;

    ok(cudaMallocManaged(&managed, bytes));
    store<<<1, threads, 0, first>>>(managed);
    wait_for_first(faulty);
    sink = managed[7];
    ok(cudaFree(managed));
}

static void host_reads_device(bool faulty)
{
    static int table[threads];

    ok(cudaMemcpy(table, in, bytes, cudaMemcpyDeviceToHost));
    sink = (faulty ? in : table)[7];
}

// Lifetimes.

static void use_before_allocation(bool faulty)
{
    int *block;

    ok(cudaMallocAsync(&block, bytes, first));
    wait_for_first(faulty);
    store<<<1, threads, 0, second>>>(block);
    (void)cudaDeviceSynchronize();
    (void)cudaFreeAsync(block, second);
}

static void early_free(bool faulty)
{
    int *block;

    ok(cudaMallocAsync(&block, bytes, second));
    ok(cudaStreamSynchronize(second));
    store<<<1, threads, 0, first>>>(block);
    wait_for_first(faulty);
    (void)cudaFreeAsync(block, second);
}

static void use_after_free(bool faulty)
{
    int *freed;

    ok(cudaMalloc(&freed, bytes));
    ok(cudaFree(freed));
    store<<<1, threads>>>(faulty ? freed : out);
}

static void leak(bool faulty)
{
    int *memory;

    ok(cudaMalloc(&memory, bytes));
    if (!faulty)
        ok(cudaFree(memory));
}

// Addresses.

static void overrun(bool faulty)
{
    store<<<1, threads + faulty>>>(out);
}

static void pool_overrun(bool faulty)
{
    int *blocks[3];

    for (int *&block : blocks)
        ok(cudaMallocAsync(&block, bytes, first));
    store<<<1, threads + faulty, 0, first>>>(blocks[1]);
    for (int *block : blocks)
        (void)cudaFreeAsync(block, first);
}

static void pageable_argument(bool faulty)
{
    static int pageable[threads];

    store<<<1, threads>>>(faulty ? pageable : out);
}

__global__ void overrun_heap(int *to, int last)
{
    volatile int *list = static_cast<int *>(malloc(4 * sizeof(int)));

    list[last] = 1;
    *to = list[last];
    free(const_cast<int *>(list));
}

static void heap_overrun(bool faulty)
{
    overrun_heap<<<1, 1>>>(out, 3 + faulty);
}

__global__ void overrun_local(int *to, int last)
{
    volatile int list[4] = {};

    *to = list[last];
}

static void local_overrun(bool faulty)
{
    overrun_local<<<1, 1>>>(out, 3 + faulty);
}

__global__ void two_tiles(int *to, int shift)
{
    __shared__ int left[threads], right[threads];

    left[threadIdx.x] = right[threadIdx.x] = static_cast<int>(threadIdx.x);
    __syncthreads();
    to[threadIdx.x] = left[threadIdx.x + shift] + right[threads - 1 - threadIdx.x];
}

static void shared_overrun(bool faulty)
{
    two_tiles<<<1, threads>>>(out, faulty);
}

__global__ void reverse(int *to)
{
    extern __shared__ int row[];

    row[threadIdx.x] = static_cast<int>(threadIdx.x);
    __syncthreads();
    to[threadIdx.x] = row[threads - 1 - threadIdx.x];
}

static void dynamic_shared_too_small(bool faulty)
{
    reverse<<<1, threads, faulty ? threads : bytes>>>(out);
}

__global__ void add_pair(int *to, const int *from)
{
    const int2 pair = *reinterpret_cast<const int2 *>(from);

    *to = pair.x + pair.y;
}

static void misaligned_vector(bool faulty)
{
    add_pair<<<1, 1>>>(out, in + (faulty ? 1 : 2));
}

// The threads of one kernel.

__global__ void broadcast(int *to, bool faulty)
{
    __shared__ int offset;

    if (threadIdx.x == 0)
        offset = static_cast<int>(gridDim.x); // nvcc would fold a constant into the readers
    if (!faulty)
        __syncthreads();
    to[threadIdx.x] = offset;
}

static void missing_barrier(bool faulty)
{
    broadcast<<<1, threads>>>(out, faulty);
}

__global__ void warp_sum(int *to, bool faulty)
{
    __shared__ int part[32];

    part[threadIdx.x] = 1;
    for (unsigned half = 16; half > 0; half /= 2) {
        if (!faulty)
            __syncwarp();
        if (threadIdx.x < half)
            part[threadIdx.x] += part[threadIdx.x + half];
    }
    to[threadIdx.x] = part[threadIdx.x];
}

static void lockstep_assumed(bool faulty)
{
    warp_sum<<<1, 32>>>(out, faulty);
}

__global__ void count(int *total, bool faulty)
{
    if (faulty)
        *total += 1;
    else
        atomicAdd(total, 1);
}

static void missing_atomic(bool faulty)
{
    count<<<1, threads>>>(out, faulty);
}

// Blocks that all store one value do no harm.
__global__ void mark(int *flag, bool faulty)
{
    *flag = faulty ? static_cast<int>(blockIdx.x) : 1;
}

static void blocks_race(bool faulty)
{
    mark<<<8, 1>>>(out, faulty);
}

// The block that comes last adds up what the others left.
__global__ void last_block_sums(volatile int *parts, int *arrived, bool faulty)
{
    parts[blockIdx.x] = static_cast<int>(blockIdx.x) + 1;
    if (!faulty)
        __threadfence();
    if (atomicAdd(arrived, 1) == static_cast<int>(gridDim.x) - 1)
        for (unsigned i = 0; i < gridDim.x; i++)
            arrived[1] += parts[i];
}

static void missing_fence(bool faulty)
{
    last_block_sums<<<8, 1>>>(in, out, faulty);
}

__global__ void two_barriers(int *to, unsigned active)
{
    if (threadIdx.x < active) {
        to[threadIdx.x] = 1;
        __syncthreads();
        to[threadIdx.x]++;
    }
    __syncthreads();
}

static void divergent_barrier(bool faulty)
{
    two_barriers<<<1, 32>>>(out, faulty ? 16 : 32);
}

__global__ void vote(int *to, unsigned mask)
{
    to[threadIdx.x] = static_cast<int>(__ballot_sync(mask, threadIdx.x % 2 == 0));
}

static void mask_lacks_lanes(bool faulty)
{
    vote<<<1, 32>>>(out, faulty ? 0xffffU : 0xffffffffU);
}

// Values.

__global__ void to_integer(int *to, float value)
{
    *to = static_cast<int>(value);
}

static void cast_overflows(bool faulty)
{
    to_integer<<<1, 1>>>(out, faulty ? 3e10F : 3e4F);
}

static int *new_memory(bool faulty)
{
    int *memory;

    ok(cudaMalloc(&memory, bytes));
    if (!faulty)
        ok(cudaMemset(memory, 0, bytes));
    return memory;
}

static void uninitialised_read(bool faulty)
{
    int *memory = new_memory(faulty);

    copy<<<1, threads>>>(out, memory);
    ok(cudaFree(memory));
}

static void uninitialised_download(bool faulty)
{
    int *memory = new_memory(faulty), back[threads];

    ok(cudaMemcpy(back, memory, bytes, cudaMemcpyDeviceToHost));
    ok(cudaFree(memory));
}

__global__ void half_a_tile(int *to, unsigned filled)
{
    __shared__ int tile[threads];

    if (threadIdx.x < filled)
        tile[threadIdx.x] = 1;
    __syncthreads();
    to[threadIdx.x] = tile[threads - 1 - threadIdx.x] + 1;
}

static void uninitialised_shared(bool faulty)
{
    half_a_tile<<<1, threads>>>(out, faulty ? threads / 2 : threads);
}

// clang-format off
#define BUG(name) {#name, name}
// clang-format on

static const struct {
    const char *name;
    void (*run)(bool faulty);
} bugs[] = {BUG(kernels_race),
            BUG(copy_races_kernel),
            BUG(pinned_read_early),
            BUG(managed_read_early),
            BUG(host_reads_device),
            BUG(use_before_allocation),
            BUG(early_free),
            BUG(use_after_free),
            BUG(leak),
            BUG(overrun),
            BUG(pool_overrun),
            BUG(pageable_argument),
            BUG(heap_overrun),
            BUG(local_overrun),
            BUG(shared_overrun),
            BUG(dynamic_shared_too_small),
            BUG(misaligned_vector),
            BUG(missing_barrier),
            BUG(lockstep_assumed),
            BUG(missing_atomic),
            BUG(blocks_race),
            BUG(missing_fence),
            BUG(divergent_barrier),
            BUG(mask_lacks_lanes),
            BUG(cast_overflows),
            BUG(uninitialised_read),
            BUG(uninitialised_download),
            BUG(uninitialised_shared)};

static void run(void (*bug)(bool faulty), bool faulty)
{
    ok(cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking));
    ok(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
    in = new_memory(false);
    out = new_memory(false);
    ok(cudaDeviceSynchronize());
    bug(faulty);
    ok(cudaDeviceSynchronize());
    ok(cudaFree(in));
    ok(cudaFree(out));
    ok(cudaStreamDestroy(first));
    ok(cudaStreamDestroy(second));
}

int main(int argc, char **argv)
{
    const bool mended = argc == 2 && std::strcmp(argv[1], "--mended") == 0;
    bool known = argc == 1;

    for (const auto &bug : bugs) {
        if (argc == 1) {
            std::puts(bug.name);
        } else if (mended || (argc == 2 && std::strcmp(argv[1], bug.name) == 0)) {
            run(bug.run, !mended);
            known = true;
        }
    }
    if (!known)
        (void)std::fputs("usage: bugs [NAME | --mended]\n", stderr);
    return known ? 0 : 2;
}
