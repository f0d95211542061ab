#include "solver.h"

#include "fail.h"

enum { BLOCK_THREADS = 256, CELLS_PER_THREAD = 4 };

/* The cells that one launch updates, passed by value. Row y of the launch's grid takes box y. */
struct region {
    struct box boxes[FACES];
};

static const char source[] =
    "struct box { unsigned first[3], cells[3]; };\n"
    "struct region { box boxes[6]; };\n"
    "\n"
    "extern \"C\" __global__ void diffuse(double *__restrict__ next,\n"
    "                                   const double *__restrict__ now, size_t row, size_t plane,\n"
    "                                   double rate, const region where)\n"
    "{\n"
    "    const box b = where.boxes[blockIdx.y];\n"
    "    const unsigned count = b.cells[0] * b.cells[1] * b.cells[2];\n"
    "    for (unsigned n = blockIdx.x * blockDim.x + threadIdx.x; n < count;\n"
    "         n += gridDim.x * blockDim.x) {\n"
    "        const unsigned line = n / b.cells[0];\n"
    "        const size_t i = b.first[0] + n % b.cells[0] +\n"
    "                         (b.first[1] + line % b.cells[1]) * row +\n"
    "                         (b.first[2] + line / b.cells[1]) * plane;\n"
    "        const double around = now[i - 1] + now[i + 1] + now[i - row] + now[i + row] +\n"
    "                              now[i - plane] + now[i + plane];\n"
    "        next[i] = now[i] + rate * (around - 6 * now[i]);\n"
    "    }\n"
    "}\n";

/* Peels the six outer layers, which need ghosts, off the rank's cells. What is left needs none. */
static void split(const struct grid *grid, struct region *shell, struct region *interior)
{
    struct box rest = {{1, 1, 1}, {grid->cells[0], grid->cells[1], grid->cells[2]}};

    for (size_t axis = 3; axis-- > 0;) {
        struct box *low = &shell->boxes[2 * axis];
        struct box *high = low + 1;
        *low = *high = rest;
        low->cells[axis] = high->cells[axis] = 1;
        high->first[axis] = grid->cells[axis];
        rest.first[axis] += 1;
        rest.cells[axis] -= 2;
    }
    *interior = (struct region){{rest}};
}

static void diffuse(struct solver *solver, struct region *region, unsigned boxes,
                    weir_stream stream)
{
    const size_t cells_per_block = (size_t)BLOCK_THREADS * CELLS_PER_THREAD;
    size_t row = solver->grid->stride[1];
    size_t plane = solver->grid->stride[2];
    double rate = DIFFUSION_NUMBER;
    void *args[] = {&solver->next, &solver->now, &row, &plane, &rate, region};
    size_t largest = 0;

    for (unsigned i = 0; i < boxes; i++)
        if (box_cells(&region->boxes[i]) > largest)
            largest = box_cells(&region->boxes[i]);
    const unsigned blocks = (unsigned)((largest + cells_per_block - 1) / cells_per_block);
    check(weir_launch(solver->kernel, (weir_dim3){blocks, boxes, 1},
                      (weir_dim3){BLOCK_THREADS, 1, 1}, 0, args, stream));
}

void solver_open(struct solver *solver, const struct halo *halo, const double *initial)
{
    const struct grid *grid = halo->grid;

    *solver = (struct solver){.grid = grid, .halo = halo};
    check(weir_module_compile(grid->device, source, "heat3d.cu", NULL, &solver->module));
    check(weir_module_kernel(solver->module, "diffuse", &solver->kernel));
    check(weir_stream_create(grid->device, WEIR_STREAM_NONBLOCKING, &solver->interior_stream));
    /* The neighbours wait for this stream, so it should not queue behind the interior. */
    check(weir_stream_create(grid->device, WEIR_STREAM_NONBLOCKING | WEIR_STREAM_HIGH_PRIORITY,
                             &solver->halo_stream));
    check(weir_stream_set_name(solver->interior_stream, "interior"));
    check(weir_stream_set_name(solver->halo_stream, "halo"));
    check(weir_malloc(grid->device, WEIR_MEMORY_DEVICE, grid->bytes, &solver->now));
    check(weir_malloc(grid->device, WEIR_MEMORY_DEVICE, grid->bytes, &solver->next));
    check(weir_memcpy(solver->now, initial, grid->bytes));
}

static void swap_arrays(struct solver *solver)
{
    void *done = solver->next;

    solver->next = solver->now;
    solver->now = done;
}

/* A graph cannot hold MPI's messages, so it runs from one exchange to the next. */
void solver_record(struct solver *solver)
{
    struct region shell;
    struct region interior;

    split(solver->grid, &shell, &interior);
    halo_pack(solver->halo, solver->now, 0, solver->halo_stream);
    for (int step = 0; step < 2; step++) {
        check(weir_graph_begin(solver->halo_stream));
        check(weir_stream_wait_stream(solver->interior_stream, solver->halo_stream));
        diffuse(solver, &interior, 1, solver->interior_stream);
        halo_unpack(solver->halo, solver->now, step, solver->halo_stream);
        diffuse(solver, &shell, FACES, solver->halo_stream);
        halo_pack(solver->halo, solver->next, step + 1, solver->halo_stream);
        check(weir_stream_wait_stream(solver->halo_stream, solver->interior_stream));
        check(weir_graph_end(solver->halo_stream, &solver->graphs[step]));
        swap_arrays(solver);
    }
}

static void enqueue_step(struct solver *solver)
{
    struct region shell;
    struct region interior;

    split(solver->grid, &shell, &interior);
    halo_pack(solver->halo, solver->now, solver->step, solver->halo_stream);
    diffuse(solver, &interior, 1, solver->interior_stream);
    halo_exchange(solver->halo, solver->halo_stream);
    halo_unpack(solver->halo, solver->now, solver->step, solver->halo_stream);
    diffuse(solver, &shell, FACES, solver->halo_stream);

    /* In the next step each stream reads cells that the other has just written. */
    check(weir_stream_wait_stream(solver->interior_stream, solver->halo_stream));
    check(weir_stream_wait_stream(solver->halo_stream, solver->interior_stream));
}

void solver_advance(struct solver *solver, int steps)
{
    for (int step = 0; step < steps; step++, solver->step++) {
        weir_range_push("step");
        if (solver->graphs[0]) {
            halo_exchange(solver->halo, solver->halo_stream);
            check(weir_graph_launch(solver->graphs[solver->step % 2], solver->halo_stream));
        } else {
            enqueue_step(solver);
        }
        swap_arrays(solver);
        weir_range_pop();
    }
    check(weir_device_sync(solver->grid->device));
}

void solver_close(struct solver *solver, double *result)
{
    check(weir_graph_destroy(solver->graphs[0]));
    check(weir_graph_destroy(solver->graphs[1]));
    check(weir_stream_destroy(solver->interior_stream));
    check(weir_stream_destroy(solver->halo_stream));
    check(weir_memcpy(result, solver->now, solver->grid->bytes));
    check(weir_free(solver->now));
    check(weir_free(solver->next));
    check(weir_module_unload(solver->module));
}
