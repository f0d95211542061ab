#include "slice.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fail.h"

static void paint_own_cells(const struct grid *grid, const double *field, unsigned char *image)
{
    const size_t side = (size_t)grid->size;
    const unsigned middle = (unsigned)grid->size / 2;

    if (middle < grid->origin[2] || middle >= grid->origin[2] + grid->cells[2])
        return;
    for (unsigned y = 0; y < grid->cells[1]; y++) {
        for (unsigned x = 0; x < grid->cells[0]; x++) {
            const unsigned at[3] = {x + 1, y + 1, middle - grid->origin[2] + 1};
            const double grey = 128 + 127 * field[grid_index(grid, at)];
            image[(grid->origin[1] + y) * side + grid->origin[0] + x] =
                (unsigned char)lround(fmin(fmax(grey, 0), 255));
        }
    }
}

static void save(const unsigned char *image, size_t side, const char *path)
{
    FILE *file = fopen(path, "wb");

    if (!file || fprintf(file, "P5\n%zu %zu\n255\n", side, side) < 0 ||
        fwrite(image, side, side, file) != side || fclose(file) != 0)
        fail("%s: %s", path, strerror(errno));
}

void slice_write(const struct grid *grid, const double *field, const char *path)
{
    const size_t side = (size_t)grid->size;
    unsigned char *image = calloc(side, side);

    if (!image)
        fail("out of memory");
    paint_own_cells(grid, field, image);
    /* Each pixel is zero on all ranks but one. */
    MPI_Reduce(grid->rank == 0 ? MPI_IN_PLACE : image, image, grid->size * grid->size,
               MPI_UNSIGNED_CHAR, MPI_BOR, 0, grid->comm);
    if (grid->rank == 0)
        save(image, side, path);
    free(image);
}
