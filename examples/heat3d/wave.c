#include "wave.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "fail.h"
#include "solver.h"

/* No two axes are alike and no face lies on a node, so a misplaced halo shows in the result. */
static const double periods[3] = {1, 2, 1};
static const double phases[3] = {0.3, 0.8, 1.9};

/* In radians per cell. */
static double wavenumber(const struct grid *grid, int axis)
{
    return 2 * M_PI * periods[axis] / grid->size;
}

/* The wave is a product of one factor for each axis. These are indexed as the rank's array is. */
static void tabulate(const struct grid *grid, double *factors[3])
{
    for (int axis = 0; axis < 3; axis++) {
        factors[axis] = calloc(grid->cells[axis] + 1, sizeof(double));
        if (!factors[axis])
            fail("out of memory");
        for (unsigned i = 1; i <= grid->cells[axis]; i++)
            factors[axis][i] =
                sin(wavenumber(grid, axis) * (grid->origin[axis] + i - 1) + phases[axis]);
    }
}

static void discard(double *factors[3])
{
    for (int axis = 0; axis < 3; axis++)
        free(factors[axis]);
}

void wave_initialise(const struct grid *grid, double *field)
{
    double *factors[3];

    tabulate(grid, factors);
    for (unsigned z = 1; z <= grid->cells[2]; z++)
        for (unsigned y = 1; y <= grid->cells[1]; y++)
            for (unsigned x = 1; x <= grid->cells[0]; x++)
                field[grid_index(grid, (unsigned[]){x, y, z})] =
                    factors[0][x] * factors[1][y] * factors[2][z];
    discard(factors);
}

static double analytic_amplitude(const struct grid *grid, int steps)
{
    double rate = 0;

    for (int axis = 0; axis < 3; axis++)
        rate += DIFFUSION_NUMBER * pow(wavenumber(grid, axis), 2);
    return exp(-rate * steps);
}

/* What the scheme would give in exact arithmetic. */
static double discrete_amplitude(const struct grid *grid, int steps)
{
    double loss = 0;

    for (int axis = 0; axis < 3; axis++)
        loss += DIFFUSION_NUMBER * (2 - 2 * cos(wavenumber(grid, axis)));
    return pow(1 - loss, steps);
}

/* Terms are added as integers, which unlike doubles give one sum in any order. */
static uint64_t checksum_term(const struct grid *grid, const unsigned at[3], double value)
{
    uint64_t position = 0;
    uint64_t bits;

    for (int axis = 2; axis >= 0; axis--)
        position = position * (unsigned)grid->size + grid->origin[axis] + at[axis] - 1;
    memcpy(&bits, &value, sizeof bits);
    return (bits ^ bits >> 32) * (2 * position + 1);
}

struct verdict wave_judge(const struct grid *grid, const double *field, int steps)
{
    const double amplitude = analytic_amplitude(grid, steps);
    const double rounding = 1e-14 * steps;
    struct verdict verdict = {.allowed =
                                  fabs(discrete_amplitude(grid, steps) - amplitude) + rounding};
    double *factors[3];

    tabulate(grid, factors);
    for (unsigned z = 1; z <= grid->cells[2]; z++) {
        for (unsigned y = 1; y <= grid->cells[1]; y++) {
            for (unsigned x = 1; x <= grid->cells[0]; x++) {
                const unsigned at[3] = {x, y, z};
                const double value = field[grid_index(grid, at)];
                const double exact = amplitude * factors[0][x] * factors[1][y] * factors[2][z];
                verdict.error = fmax(verdict.error, isnan(value) ? INFINITY : fabs(value - exact));
                verdict.checksum += checksum_term(grid, at, value);
            }
        }
    }
    discard(factors);
    MPI_Allreduce(MPI_IN_PLACE, &verdict.error, 1, MPI_DOUBLE, MPI_MAX, grid->comm);
    MPI_Allreduce(MPI_IN_PLACE, &verdict.checksum, 1, MPI_UINT64_T, MPI_SUM, grid->comm);
    return verdict;
}
