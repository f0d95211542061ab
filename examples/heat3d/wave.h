/* The problem: a standing wave in the unit cube, which keeps its shape as it decays. */
#ifndef HEAT3D_WAVE_H
#define HEAT3D_WAVE_H

#include <stdint.h>

#include "grid.h"

struct verdict {
    double error;      /* the largest difference from the analytic solution */
    double allowed;    /* what the scheme's truncation and rounding account for */
    uint64_t checksum; /* of every bit of every cell; the same for any decomposition */
};

void wave_initialise(const struct grid *grid, double *field);
/* Collective; every rank gets the verdict on the whole cube. */
struct verdict wave_judge(const struct grid *grid, const double *field, int steps);

#endif
