/* Cooperative groups, in ways that do not depend on the size of a warp. */
#include "seeded.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

namespace cg = cooperative_groups;

__device__ unsigned rank_in(cg::thread_group any)
{
    any.sync();
    return (unsigned)(any.thread_rank() * 1000 + any.size());
}

template <unsigned Size> __device__ __forceinline__ void tile_rows(results &out, int n, double x)
{
    auto tile = cg::tiled_partition<Size>(cg::this_thread_block());

    WHOLE(tile.thread_rank() + 100 * tile.meta_group_rank() + 10000 * tile.meta_group_size());
    WHOLE(tile.shfl(n, Size - 1));
    REAL(tile.shfl_down(x, 3));
    WHOLE(tile.shfl_up(make_int3(1, 2, n), 1).z);
    WHOLE(tile.shfl_xor(n, Size / 2));
    WHOLE(tile.ballot(n & 1));
    WHOLE(tile.any(n % 16 == 0) + 2 * tile.all(n % 16 != 1));
    WHOLE(tile.match_any(n & 3));
    WHOLE(cg::reduce(tile, n, cg::plus<int>()));
    REAL(cg::reduce(tile, x, cg::plus<double>()));
    WHOLE(cg::reduce(tile, n, cg::greater<int>()));
    WHOLE(cg::inclusive_scan(tile, n));
    WHOLE(cg::exclusive_scan(tile, n));
}

KERNEL(groups)
{
    __shared__ int turned[THREADS];
    __shared__ cg::block_tile_memory<THREADS> scratch;
    const cg::thread_block block = cg::this_thread_block(scratch);
    const cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
    const int n = (int)(out.random() % 100000);
    const double x = 1.0 / (1 + n);

    turned[block.size() - 1 - block.thread_rank()] = n;
    cg::sync(block);
    WHOLE(turned[block.thread_index().x] + block.group_index().x + block.group_dim().x);
    WHOLE(cg::this_grid().thread_rank() + cg::this_grid().size());
    WHOLE(rank_in(block) + rank_in(warp));
    WHOLE(rank_in(cg::tiled_partition(block, 8)));
    tile_rows<32>(out, n, x);
    tile_rows<4>(out, n, x);

    const cg::coalesced_group alike = cg::labeled_partition(warp, n % 3);
    WHOLE(alike.thread_rank() + 100 * alike.size());
    WHOLE(alike.shfl(n, alike.size() - 1));
    WHOLE(alike.shfl_up(n, 2));
    WHOLE(alike.ballot(n & 1));
    WHOLE(cg::reduce(alike, n, cg::bit_xor<int>()));
    WHOLE(cg::inclusive_scan(alike, n));
    WHOLE(cg::binary_partition(warp, n & 1).size());

    auto wide = cg::tiled_partition<128>(block);
    WHOLE(cg::reduce(wide, n, cg::plus<int>()));
    WHOLE(wide.shfl(n, 70));
    WHOLE(wide.any(n % 200 == 0));

    /* Each group in a branch takes places for all its threads at once. */
    __shared__ unsigned taken, sum;
    if (threadIdx.x == 0)
        taken = sum = 0;
    block.sync();
    if (n % 3 == 0) {
        const cg::coalesced_group here = cg::coalesced_threads();
        unsigned first = here.thread_rank() == 0 ? atomicAdd(&taken, here.size()) : 0;

        atomicAdd(&sum, here.shfl(first, 0) + here.thread_rank());
    }
    block.sync();
    WHOLE(taken * 100000 + sum);
}

/* Each round every block reads what the next one wrote in the round before. */
extern "C" __global__ void pass_round(unsigned *cells, int rounds)
{
    const cg::grid_group grid = cg::this_grid();

    for (int round = 0; round < rounds; round++) {
        unsigned next = cells[(grid.thread_rank() + blockDim.x) % grid.size()];

        grid.sync();
        cells[grid.thread_rank()] = next + 1;
        grid.sync();
    }
}
