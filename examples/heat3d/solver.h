/* Time stepping: forward Euler with a seven-point stencil. */
#ifndef HEAT3D_SOLVER_H
#define HEAT3D_SOLVER_H

#include "grid.h"
#include "halo.h"

/* The time step over the square of the cell width. The scheme is stable up to 1/6. */
#define DIFFUSION_NUMBER 0.125

struct solver {
    const struct grid *grid;
    const struct halo *halo;
    weir_module module;
    weir_kernel kernel;
    weir_stream interior_stream;
    weir_stream halo_stream;
    void *now;
    void *next;
    int step;
    weir_graph graphs[2]; /* of an even and an odd step; NULL until solver_record */
};

/* `initial` and `result` are host arrays laid out as the grid says. */
void solver_open(struct solver *solver, const struct halo *halo, const double *initial);
void solver_close(struct solver *solver, double *result);

/* Before the first step. Each step is then one launch of a graph. */
void solver_record(struct solver *solver);

/* Collective. Returns when the steps are done on this rank's device. */
void solver_advance(struct solver *solver, int steps);

#endif
