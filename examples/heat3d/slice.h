/* A picture of the result. */
#ifndef HEAT3D_SLICE_H
#define HEAT3D_SLICE_H

#include "grid.h"

/* Collective. Rank 0 writes the middle z plane as a PGM image: -1 is black and 1 is white. */
void slice_write(const struct grid *grid, const double *field, const char *path);

#endif
