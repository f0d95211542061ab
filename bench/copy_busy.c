/* Copies beside a solver that fills the GPU from another stream for 5 ms. */
#include "bench/halo.h"

#define SOLVER_NS 5e6
#define HEAD_START_NS 2e5

enum { BLOCK_THREADS = 256, DOWNLOADS = 8, TURNS = 21 };

static const char source[] = "extern \"C\" __global__ void solve(float *out, int rounds) {\n"
                             "    float x = threadIdx.x;\n"
                             "    for (int i = 0; i < rounds; i++) x = x * 0.999f + 1.0f;\n"
                             "    if (x < 0) *out = x;\n"
                             "}\n";

static struct {
    weir_kernel kernel;
    weir_stream stream;
    void *native_kernel, *foreign_stream; /* of which weir knows nothing */
    bool is_foreign;
    unsigned wave_blocks, waves;
    int rounds;
} solver;

static void finish_solver(void)
{
    BENCH_OK(weir_stream_sync(solver.stream));
    BENCH_VENDOR_OK(bench_vendor->stream_sync(solver.foreign_stream));
}

static void launch_solver(void)
{
    void *args[] = {&copy_buffers.dst[WEIR_MEMORY_DEVICE], &solver.rounds};
    unsigned blocks = solver.wave_blocks * solver.waves;

    if (solver.is_foreign)
        BENCH_VENDOR_OK(bench_vendor->launch(solver.native_kernel, blocks, BLOCK_THREADS, args,
                                             solver.foreign_stream));
    else
        BENCH_OK(weir_launch(solver.kernel, (weir_dim3){blocks, 1, 1},
                             (weir_dim3){BLOCK_THREADS, 1, 1}, 0, args, solver.stream));
}

static void restart_solver(void *data)
{
    (void)data;
    finish_solver();
    launch_solver();
    for (double start = bench_now_ns(); bench_now_ns() - start < HEAD_START_NS;)
        continue;
}

static void set_solver(unsigned waves, bool is_foreign)
{
    solver.waves = waves;
    solver.is_foreign = is_foreign;
    solver.rounds = 1000;
    for (int turn = 0; turn < 6; turn++) {
        finish_solver();

        double start = bench_now_ns();
        launch_solver();
        finish_solver();
        solver.rounds = 1 + (int)(solver.rounds * SOLVER_NS / (bench_now_ns() - start));
    }
}

static void open_solver(void)
{
    weir_module module = NULL;
    int64_t units = 0;
    int64_t unit_threads = 0;

    BENCH_OK(weir_module_compile(0, source, "solve.cu", NULL, &module));
    BENCH_OK(weir_module_kernel(module, "solve", &solver.kernel));
    BENCH_OK(weir_stream_create(0, WEIR_STREAM_NONBLOCKING, &solver.stream));
    BENCH_VENDOR_OK(bench_vendor->kernel_compile(source, "solve", &solver.native_kernel));
    BENCH_VENDOR_OK(bench_vendor->stream_create(true, &solver.foreign_stream));
    BENCH_OK(weir_device_get_attr(0, WEIR_DEVICE_COMPUTE_UNITS, &units));
    BENCH_OK(weir_device_get_attr(0, WEIR_DEVICE_MAX_UNIT_THREADS, &unit_threads));
    solver.wave_blocks = (unsigned)(units * unit_threads / BLOCK_THREADS);
}

static void beside(const char *what, weir_memory to, weir_memory from, const weir_copy3d *boxes,
                   size_t count, double min_ratio)
{
    copy_bench(&(struct copy_case){
        copy_name("%s, %u waves%s", what, solver.waves, solver.is_foreign ? ", foreign" : ""), to,
        from, boxes, count, .min_ratio = min_ratio, .turns = TURNS, .before = restart_solver});
}

static void faces(struct cube cube, const char *const names[3], double min_ratio)
{
    weir_copy3d out = halo_x_face(cube, WEIR_MEMORY_PINNED);
    weir_copy3d in = halo_reversed(out, WEIR_MEMORY_PINNED);
    weir_copy3d pageable = halo_x_face(cube, WEIR_MEMORY_PAGEABLE);

    beside(names[0], WEIR_MEMORY_PINNED, WEIR_MEMORY_DEVICE, &out, 1, min_ratio);
    beside(names[1], WEIR_MEMORY_DEVICE, WEIR_MEMORY_PINNED, &in, 1, min_ratio);
    beside(names[2], WEIR_MEMORY_PAGEABLE, WEIR_MEMORY_DEVICE, &pageable, 1, min_ratio);
}

static void all_copies(struct cube cube)
{
    static const char *const names[] = {"x face to pinned", "x face from pinned",
                                        "x face to pageable"};
    weir_copy3d host = copy_flat(WEIR_MEMORY_PINNED, 0, WEIR_MEMORY_PINNED, 0, MIB);
    weir_copy3d downloads[DOWNLOADS];

    for (size_t i = 0; i < DOWNLOADS; i++)
        downloads[i] =
            copy_flat(WEIR_MEMORY_PINNED, i * MIB, WEIR_MEMORY_DEVICE, i * MIB, 64 * KIB);
    faces(cube, names, 0.9);
    beside("1 MiB pinned to pinned", WEIR_MEMORY_PINNED, WEIR_MEMORY_PINNED, &host, 1, 0.9);
    beside("8 downloads of 64 KiB", WEIR_MEMORY_PINNED, WEIR_MEMORY_DEVICE, downloads, DOWNLOADS,
           0.9);
}

int main(int argc, char **argv)
{
    static const char *const urgent[] = {"high priority, to pinned", "high priority, from pinned",
                                         "high priority, to pageable"};
    static const unsigned waves[] = {1, 10, 250};
    const struct cube cube = {256, 1, sizeof(double)};
    size_t side = cube.edge + 2 * cube.halo;

    bench_start(argc, argv);
    if (!bench_vendor) {
        bench_skip("copies beside a solver", "needs a GPU");
        return bench_finish();
    }
    copy_start(side * side * side * cube.element);
    open_solver();
    for (size_t i = 0; i < 2 * COUNT_OF(waves); i++) {
        set_solver(waves[i / 2], i % 2 != 0);
        all_copies(cube);
    }
    set_solver(250, false);
    BENCH_OK(weir_stream_create(0, WEIR_STREAM_NONBLOCKING | WEIR_STREAM_HIGH_PRIORITY,
                                &copy_buffers.stream));
    BENCH_OK(weir_stream_native(copy_buffers.stream, &copy_buffers.native));
    faces(cube, urgent, 2);
    finish_solver();
    copy_finish();
    return bench_finish();
}
