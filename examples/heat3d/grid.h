/* The Cartesian decomposition. Axes are numbered x, y, z, and x is contiguous in memory.
 *
 * A rank's array has one layer of ghost cells all round, so its own cells have the indices 1 to
 * cells[axis]. */
#ifndef HEAT3D_GRID_H
#define HEAT3D_GRID_H

#include <mpi.h>
#include <weir.h>

/* Face 2 * axis is the low side of that axis, and face 2 * axis + 1 the high side. */
enum { FACES = 6 };

struct box {
    unsigned first[3];
    unsigned cells[3];
};

struct grid {
    MPI_Comm comm;
    int rank;
    int device;
    int size; /* cells along each edge of the whole cube */
    int ranks[3];
    int neighbour[FACES];
    unsigned origin[3]; /* of this rank's cells in the whole cube */
    unsigned cells[3];
    size_t stride[3]; /* in cells */
    size_t bytes;     /* of one array, ghosts included */
};

/* Collective. Also makes this rank's device the current one. */
void grid_open(struct grid *grid, int size, const int ranks[3]);
void grid_close(struct grid *grid);

static inline size_t box_cells(const struct box *box)
{
    return (size_t)box->cells[0] * box->cells[1] * box->cells[2];
}

static inline size_t grid_index(const struct grid *grid, const unsigned at[3])
{
    return at[0] + at[1] * grid->stride[1] + at[2] * grid->stride[2];
}

#endif
