/* The heat equation in a periodic cube, across MPI ranks with a device each. For the use of weir,
 * read solver.c (two streams that overlap) and halo.c (batched copies around MPI messages).
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "fail.h"
#include "grid.h"
#include "halo.h"
#include "options.h"
#include "slice.h"
#include "solver.h"
#include "wave.h"

/* Returns the seconds per step. The first tenth of the steps warm up and are not timed. */
static double solve(const struct halo *halo, double *field, const struct options *options)
{
    const int steps = options->steps;
    const int warm_up = steps / 10;
    struct solver solver;

    solver_open(&solver, halo, field);
    if (options->graph)
        solver_record(&solver);
    solver_advance(&solver, warm_up);
    MPI_Barrier(halo->grid->comm);
    const double start = MPI_Wtime();
    solver_advance(&solver, steps - warm_up);
    MPI_Barrier(halo->grid->comm);
    const double seconds = MPI_Wtime() - start;
    solver_close(&solver, field);
    return seconds / (steps - warm_up);
}

static void describe(const struct halo *halo, int steps)
{
    const struct grid *grid = halo->grid;
    const char *device;
    int shared = 0;

    for (int face = 0; face < FACES; face++)
        shared += halo->shared[face];
    check(weir_device_get_text(grid->device, WEIR_DEVICE_NAME, &device));
    printf("problem    %d^3 cells, %d steps\n", grid->size, steps);
    printf("ranks      %dx%dx%d\n", grid->ranks[0], grid->ranks[1], grid->ranks[2]);
    printf("backend    %s (%s)\n", weir_backend_name(), device);
    printf("halos      %s, %s buffers\n", halo->per_face ? "a vendor copy per face" : "one batch",
           halo->kind == WEIR_MEMORY_DEVICE ? "device" : "pinned");
    printf("shared     %d faces of rank 0\n", shared);
}

int main(int argc, char **argv)
{
    struct grid grid;
    struct halo halo;

    MPI_Init(&argc, &argv);
    const struct options options = options_parse(argc, argv);
    /* weir reads its variables at the first call. */
    if (options.vendor_copies && setenv("WEIR_COPY_ROUTE", "vendor", 1) != 0)
        fail("out of memory");

    grid_open(&grid, options.size, options.ranks);
    halo_open(&halo, &grid, &options);
    if (grid.rank == 0)
        describe(&halo, options.steps);

    double *field = calloc(1, grid.bytes);
    if (!field)
        fail("out of memory");
    wave_initialise(&grid, field);
    const double step_seconds = solve(&halo, field, &options);

    const struct verdict verdict = wave_judge(&grid, field, options.steps);
    const bool passed = verdict.error <= verdict.allowed;
    if (grid.rank == 0) {
        printf("step time  %.1f us\n", 1e6 * step_seconds);
        printf("error      %.6e against the analytic solution, %.6e allowed: %s\n", verdict.error,
               verdict.allowed, passed ? "passed" : "FAILED");
        printf("checksum   %016" PRIx64 "\n", verdict.checksum);
    }
    if (options.slice_path)
        slice_write(&grid, field, options.slice_path);

    free(field);
    halo_close(&halo);
    grid_close(&grid);
    MPI_Finalize();
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
