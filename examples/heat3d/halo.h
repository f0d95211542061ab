/* Filling the ghost cells of an array from the neighbouring ranks. */
#ifndef HEAT3D_HALO_H
#define HEAT3D_HALO_H

#include "grid.h"
#include "options.h"

struct halo {
    const struct grid *grid;
    weir_memory kind; /* of the buffers */
    bool per_face;
    void *outgoing[FACES]; /* NULL where the rank is its own neighbour */
    void *incoming[FACES];
    /* For a neighbour on this node, `outgoing` is that rank's `incoming`, and MPI only says when it
     * is full. It has two halves, so that a step can fill one while the other is still being read.
     */
    bool shared[FACES];
};

/* Both are collective. */
void halo_open(struct halo *halo, const struct grid *grid, const struct options *options);
void halo_close(struct halo *halo);

/* Enqueues the packing of the outermost cells of `field`, and does not wait. */
void halo_pack(const struct halo *halo, double *field, int step, weir_stream stream);
/* Waits for the packing, and trades faces with the neighbours. */
void halo_exchange(const struct halo *halo, weir_stream stream);
void halo_unpack(const struct halo *halo, double *field, int step, weir_stream stream);

#endif
