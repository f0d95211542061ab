/* Kernels for 2 blocks of 128 threads, with 512 bytes of dynamic shared memory and 1024 zeros in
 * `data`. */
#define KERNEL(name) extern "C" __global__ void name(int *data, int mended)
#define ME threadIdx.x
#define ALL (blockIdx.x * blockDim.x + threadIdx.x)

/* Each of these has one flaw, unless it is mended. */

KERNEL(read_before_barrier)
{
    __shared__ int tile[128];

    tile[ME] = ME;
    if (mended)
        __syncthreads();
    data[ALL] = tile[127 - ME];
}

KERNEL(write_before_barrier)
{
    __shared__ int value;

    for (int round = 0; round < 2 + data[1000]; round++) {
        if (ME == 0)
            value = round + 1;
        __syncthreads();
        data[ALL] += value;
        if (mended)
            __syncthreads();
    }
}

KERNEL(lockstep_without_volatile)
{
    __shared__ int cells[128];

    cells[ME] = ME;
    if (mended)
        __syncwarp();
    data[ALL] = cells[ME ^ 1];
}

KERNEL(sum_without_atomic)
{
    if (mended)
        atomicAdd(&data[ALL / 4], 1);
    else
        data[ALL / 4]++;
}

KERNEL(between_blocks)
{
    if (ME == 0)
        data[mended ? blockIdx.x : 0] = blockIdx.x + 1;
}

KERNEL(cleared_late)
{
    __shared__ int count;

    if (ME == 0)
        count = 0;
    if (mended)
        __syncthreads();
    data[ALL] = atomicAdd(&count, 1);
}

KERNEL(barrier_in_a_branch)
{
    if (ME < 16 || mended)
        __syncthreads();
    data[ALL] = 1;
    __syncthreads();
}

KERNEL(lane_outside_its_mask)
{
    unsigned long long voters = __ballot(ME % warpSize < 16);

    if (ME % warpSize < 16 || !mended)
        data[ALL] = __any_sync(voters, 1);
}

KERNEL(static_overrun)
{
    __shared__ int first[128], second[128];

    first[ME + data[1000] + !mended] = 1;
    second[ME] = 2;
    __syncthreads();
    data[ALL] = first[1] + second[0];
}

KERNEL(dynamic_overrun)
{
    extern __shared__ int cells[];

    cells[ME + !mended] = 1;
}

KERNEL(dynamic_underrun)
{
    extern __shared__ int cells[];

    cells[(int)ME - !mended] = 1;
}

KERNEL(misaligned_vector)
{
#ifdef __clang__ /* it does not check a copy */
    const int4 &four = *(const int4 *)(data + 512 + (mended ? 4 : 2));
#else
    int4 four = *(const int4 *)(data + 512 + (mended ? 4 : 2));
#endif

    data[ALL] = four.x + four.w;
}

KERNEL(cast_out_of_range)
{
    data[ALL] = (int)(data[1000] + (mended ? 1e9f : 1e10f));
}

KERNEL(shared_never_set)
{
    __shared__ float cells[128];

    if (ME < 64 || mended)
        cells[ME] = 1;
    __syncthreads();
    ((float *)data)[ALL] = cells[127 - ME];
}

KERNEL(heap_never_set)
{
    int *volatile own = (int *)malloc(16);

    if (mended)
        memset(own, 0, 16);
    data[ALL] = own[1];
    free(own);
}

/* GPUs define what the rest do. */

KERNEL(all_store_one_value)
{
    __shared__ int found;

    found = 0;
    __syncthreads();
    if (ME % 3 == 0)
        found = 1;
    __syncthreads();
    data[0] = found;
}

KERNEL(last_block_sums)
{
    __shared__ bool last;

    data[2 + ALL] = ALL;
    __threadfence();
    __syncthreads();
    if (ME == 0)
        last = atomicInc((unsigned *)data, gridDim.x) == gridDim.x - 1;
    __syncthreads();
    if (last)
        atomicAdd(&data[1], data[2 + ME] + data[130 + ME]);
}

KERNEL(flag_with_a_fence)
{
    volatile int *flag = data;

    if (ALL == 200) {
        data[1] = 7;
        __threadfence();
        *flag = 1;
    }
    while (ME == 0 && *flag == 0)
        continue;
    __syncthreads();
    data[2 + ALL] = data[1];
}

KERNEL(maximum_by_compare_and_swap)
{
    int seen = data[0], expected;

    do {
        expected = seen;
        seen = atomicCAS(data, expected, max(expected, (int)ALL));
    } while (seen != expected);
}

KERNEL(parts_of_a_warp_meet)
{
    __shared__ int cells[128];

    cells[ME] = ME;
    __syncwarp(3ULL << (ME % warpSize & ~1u));
    data[ALL] = cells[ME ^ 1];
}

KERNEL(neighbouring_bytes)
{
    ((char *)data)[ALL] = 1;
    __syncthreads();
    if (ME < 32)
        data[blockIdx.x * 32 + ME]++;
}

KERNEL(some_return_early)
{
    if (ME >= 100)
        return;
    data[ALL] = 1;
    __syncthreads();
    data[512 + ALL] = data[ALL - ME + 99 - ME];
}
