#include "grid.h"

#include <limits.h>

#include "fail.h"

/* Ranks that share a node take its devices in turn. */
static int choose_device(void)
{
    MPI_Comm node;
    int local_rank;
    int devices;

    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &local_rank);
    MPI_Comm_free(&node);

    check(weir_device_count(&devices));
    /* With no device at all, asking for the first gets weir's explanation. */
    const int device = devices > 0 ? local_rank % devices : 0;
    check(weir_device_set(device));
    return device;
}

static void arrange_ranks(const int wanted[3], int ranks[3])
{
    int total;
    int chosen[3] = {0, 0, 0};

    MPI_Comm_size(MPI_COMM_WORLD, &total);
    MPI_Dims_create(total, 3, chosen);
    /* MPI lists the largest factor first. It goes to z, whose faces are the cheapest to pack. */
    for (int axis = 0; axis < 3; axis++)
        ranks[axis] = wanted[axis] > 0 ? wanted[axis] : chosen[2 - axis];
    if ((long long)ranks[0] * ranks[1] * ranks[2] != total)
        fail("--ranks=%dx%dx%d does not make %d ranks", ranks[0], ranks[1], ranks[2], total);
}

void grid_open(struct grid *grid, int size, const int ranks[3])
{
    const int periodic[3] = {1, 1, 1};
    int place[3];
    size_t stride = 1;

    grid->size = size;
    grid->device = choose_device();
    arrange_ranks(ranks, grid->ranks);
    MPI_Cart_create(MPI_COMM_WORLD, 3, grid->ranks, periodic, 0, &grid->comm);
    MPI_Comm_rank(grid->comm, &grid->rank);
    MPI_Cart_coords(grid->comm, grid->rank, 3, place);

    for (size_t axis = 0; axis < 3; axis++) {
        const int parts = grid->ranks[axis];
        if (size < 2 * parts)
            fail("%d cells are too few for %d ranks along one axis", size, parts);
        const int begin = size * place[axis] / parts;
        const int end = size * (place[axis] + 1) / parts;
        grid->origin[axis] = (unsigned)begin;
        grid->cells[axis] = (unsigned)(end - begin);
        grid->stride[axis] = stride;
        stride *= grid->cells[axis] + 2;
        MPI_Cart_shift(grid->comm, (int)axis, 1, &grid->neighbour[2 * axis],
                       &grid->neighbour[2 * axis + 1]);
    }
    if (stride > INT_MAX)
        fail("%zu cells are too many for one rank", stride);
    grid->bytes = stride * sizeof(double);
}

void grid_close(struct grid *grid)
{
    MPI_Comm_free(&grid->comm);
}
