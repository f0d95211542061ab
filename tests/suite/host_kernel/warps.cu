/* Barriers and warp functions, for blocks of 64 threads. */
#include "expect.cuh"

#define FULL 0xffffffffu

KERNEL(shuffles)
{
    int me = thread_number(), lane = me % 32, first = me - lane;

    for (int width = 32; width >= 2; width /= 4) {
        int part = me - lane % width, place = lane % width;

        EXPECT(__shfl_sync(FULL, me, 37, width) == part + 37 % width);
        EXPECT(__shfl_up_sync(FULL, me, 1, width) == (place >= 1 ? me - 1 : me));
        EXPECT(__shfl_down_sync(FULL, me, 3, width) == (place + 3 < width ? me + 3 : me));
        EXPECT(__shfl_xor_sync(FULL, me, 1, width) == (me ^ 1));
    }
    EXPECT(__shfl_xor_sync(FULL, me, 8, 8) == (lane & 8 ? me - 8 : me));
    EXPECT(__shfl_sync(FULL, me + 0.25, 31) == first + 31.25);
    EXPECT(__shfl_xor_sync(FULL, (long long)me << 40, 16) == (long long)(me ^ 16) << 40);
    auto promoted = __shfl_xor_sync(FULL, (unsigned char)(me + 190), 1);
    promoted += 100;
    EXPECT(promoted == (me ^ 1) + 290);
    DONE();
}

KERNEL(votes)
{
    int lane = thread_number() % 32, same = -1;

    EXPECT(__ballot_sync(FULL, lane % 4 == 1) == 0x22222222);
    EXPECT(__any_sync(FULL, lane == 31));
    EXPECT(!__any_sync(FULL, lane == 32));
    EXPECT(__all_sync(FULL, lane < 32));
    EXPECT(!__all_sync(FULL, lane != 0));
    EXPECT(__uni_sync(FULL, 0));
    EXPECT(!__uni_sync(FULL, lane == 3));
    EXPECT(__match_any_sync(FULL, lane / 8) == 0xffu << lane / 8 * 8);
    EXPECT(__match_all_sync(FULL, 1.5f, &same) == FULL && same);
    EXPECT(__match_all_sync(FULL, lane, &same) == 0 && !same);
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
    EXPECT(__reduce_add_sync(FULL, lane) == 496);
    EXPECT(__reduce_min_sync(FULL, lane - 5) == -5);
    EXPECT(__reduce_max_sync(FULL, (unsigned)(lane - 5)) == FULL);
    EXPECT(__reduce_or_sync(FULL, 1u << lane / 2) == 0xffff);
    EXPECT(__reduce_and_sync(FULL, ~(1u << lane / 2)) == 0xffff0000);
    EXPECT(__reduce_xor_sync(FULL, lane == 0 ? 3u : 1u) == 2);
#endif
    DONE();
}

/* Parts of a warp meet under their own masks, at their own pace. */
KERNEL(divergence)
{
    int lane = thread_number() % 32, sum = lane;

    if (lane % 2 == 0) {
        for (int flip = 2; flip < 32; flip *= 2)
            sum += __shfl_xor_sync(0x55555555, sum, flip);
        EXPECT(sum == 240);
    } else if (lane < 4) {
        EXPECT(__shfl_xor_sync(0xa, lane, 2) == (lane ^ 2));
        EXPECT((__activemask() & ~0xa) == 0);
    }
    EXPECT(__shfl_sync(FULL, sum, 0) == 240);
    if (lane < 2)
        EXPECT(__shfl_xor_sync(3, -lane, 1) == lane - 1);
    __syncwarp();
    DONE();
}

KERNEL(barriers)
{
    __shared__ int cells[64];
    int me = thread_number();

    EXPECT(__syncthreads_count(me % 3 == 0) == 22);
    EXPECT(__syncthreads_and(me + 1));
    EXPECT(!__syncthreads_and(me));
    EXPECT(__syncthreads_or(me == 63));
    EXPECT(!__syncthreads_or(0));
    cells[me] = me;
    __syncwarp();
    EXPECT(cells[me ^ 31] == (me ^ 31));
    __syncthreads();
    EXPECT(cells[me ^ 32] == (me ^ 32));
    DONE();
}

KERNEL(early_returns)
{
    __shared__ int cells[64];
    int me = thread_number();

    cells[me] = me;
    DONE();
    if (me < 5 || me >= 50)
        return;
    __syncthreads();
    EXPECT(cells[54 - me] == 54 - me);
    EXPECT(__ballot_sync(FULL, 1) == (me < 32 ? FULL << 5 : (1u << 18) - 1));
}

KERNEL(large_frames)
{
    volatile int own[300];
    int me = thread_number();

    for (int i = 0; i < 300; i++)
        own[i] = me * i;
    __syncthreads();
    for (int i = 0; i < 300; i++)
        EXPECT(own[i] == me * i);
    DONE();
}

KERNEL(polling)
{
    __shared__ volatile int flag;

    flag = 0;
    __syncthreads();
    if (thread_number() == 63)
        flag = 1;
    while (thread_number() == 0 && flag == 0)
        __nanosleep(20);
    DONE();
}
