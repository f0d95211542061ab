/* Lanes that rejoin and run in step with no mask to say so, for warps of any size. */
#include "expect.cuh"

static __device__ int lanes_here()
{
    return __popcll(__ballot(1));
}

static __device__ int warp_sum(int value)
{
    for (int flip = warpSize / 2; flip > 0; flip /= 2)
        value += __shfl_xor(value, flip);
    return value;
}

KERNEL(helpers)
{
    int lane = __lane_id(), value = 1;

    if (lane < 16)
        value = __shfl(value, 0);
    EXPECT(warp_sum(value) == warpSize);
    if (lane % 4 == 0)
        EXPECT(lanes_here() == warpSize / 4);
    else
        EXPECT(lanes_here() == warpSize / 4 * 3);
    EXPECT((lane < 5 ? lanes_here() : -lanes_here()) == (lane < 5 ? 5 : 5 - warpSize));
    DONE();
}

KERNEL(loops)
{
    int lane = __lane_id(), round = 0;

    for (int i = 0; i < 3; i++) {
        EXPECT(lanes_here() == warpSize);
        if (lane < 16)
            EXPECT(__any(lane == 3));
    }
#ifndef __CUDA_ARCH__ /* NVIDIA's compiler splits such loops, and their lanes with them */
#pragma unroll
    for (int i = 0; i < lane; i++)
        EXPECT(lanes_here() == warpSize - 1 - i);
    do {
        if (lane % 2 == round)
            continue;
        EXPECT(lanes_here() == warpSize / 2);
    } while (++round < 2);
#endif
    while (__any(round < lane))
        round++;
    EXPECT(round == warpSize - 1);
    DONE();
}

KERNEL(branches_on_one_line)
{
    int lane = __lane_id();
    unsigned long long mask;

    // clang-format off
    if (lane % 2) mask = __activemask(); else mask = __activemask();
    // clang-format on
    EXPECT((unsigned)mask == (lane % 2 ? 0xaaaaaaaa : 0x55555555));
    switch (lane % 4) {
    case 0:
        EXPECT(lanes_here() == warpSize / 4);
        break;
    default:
        if (lane == 1)
            goto end;
        EXPECT(lanes_here() == warpSize / 4 * 3 - 1);
    }
end:
    EXPECT(lanes_here() == warpSize);
    DONE();
}

template <class Function> static __device__ int apply(Function function)
{
    return function();
}

KERNEL(lambdas)
{
    auto count = [] { return __popcll(__ballot(1)); };

    if (__lane_id() < 3)
        EXPECT(apply(count) == 3);
    EXPECT(apply(count) == warpSize);
    DONE();
}

static __device__ int &counted(int &value)
{
    return value = lanes_here();
}

template <class... T> static __device__ int first_of(T... conditions)
{
    int counts[] = {(conditions ? lanes_here() : 0)...};
    return counts[0];
}

KERNEL(conditionals)
{
    int lane = __lane_id(), low = 0, high = 0;

    (lane < 7 ? counted(low) : counted(high)) += 100;
    EXPECT(low + high == 100 + (lane < 7 ? 7 : warpSize - 7));
    int total = warp_sum(lane < 2 ? lanes_here() : 0);
    EXPECT(total == 4);
    total = first_of(lane < 9);
    EXPECT(total == (lane < 9 ? 9 : 0));
    DONE();
}

KERNEL(masks_without_their_lane)
{
    int lane = __lane_id();

    EXPECT(__popcll(__ballot_sync((1ULL << lane) - 1, lane % 2 == 0)) == (lane + 1) / 2);
    DONE();
}

static __device__ void sum_tail(volatile int *cells, int me)
{
    cells[me] += cells[me + 16];
    cells[me] += cells[me + 8];
    cells[me] += cells[me + 4];
    cells[me] = cells[me] + cells[me + 2];
    cells[me] += cells[me + 1];
}

KERNEL(volatile_exchange)
{
    __shared__ int plain[64];
    __shared__ volatile int cells[64];
    int me = thread_number();

    plain[me] = cells[me] = me;
    __syncthreads();
    if (me < 32) {
        sum_tail(plain, me);
        for (int distance = 1; distance < 32; distance *= 2)
            if (me >= distance)
                cells[me] += cells[me - distance];
        EXPECT(cells[me] == me * (me + 1) / 2);
        EXPECT(me != 0 || plain[0] == 496);
    }
    DONE();
}

KERNEL(spins)
{
    __shared__ volatile int turn;
    __shared__ int lock, count;
    int me = thread_number();

    turn = 63;
    lock = count = 0;
    __syncthreads();
    while (turn != me)
        continue;
    turn = me - 1;
    while (atomicCAS(&lock, 0, 1) != 0)
        continue;
    count++;
    __threadfence_block();
    atomicExch(&lock, 0);
    __syncthreads();
    EXPECT(count == 64);
    DONE();
}
