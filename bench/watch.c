/* What WEIR_CHECK and WEIR_TRACE cost. They are read when weir starts, so each case is measured in
 * turn with neither, with one and with the other, restarting weir in between. With neither, the
 * whole cost is inside the figures of bench/overhead. */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TURN = 200, TURNS = 41, KERNEL_TURNS = 5, SMALL_BYTES = 64, SIDE = 128, HALO = 3 };

#define CUBE_BYTES ((size_t)SIDE * SIDE * SIDE * sizeof(double))

/* Operations since the last sync, in the jobs that let the history grow. */
enum { LONG_TURN = 100000, LONG_TURNS = 3 };

enum mode { PLAIN, CHECKED, TRACED, MODES };

static const char source[] =
    "extern \"C\" __global__ void nothing(const double *, double *) {}\n"
    "extern \"C\" __global__ void saxpy(const double *x, double *y)\n"
    "{\n"
    "    const int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "    y[i] += 2 * x[i];\n"
    "}\n"
    "extern \"C\" __global__ void stencil(const double *x, double *y)\n"
    "{\n"
    "    const int n = blockDim.x, i = blockIdx.x * n + threadIdx.x;\n"
    "    if (i >= n * n && i < n * n * (n - 1))\n"
    "        y[i] = x[i - 1] + x[i + 1] + x[i - n] + x[i + n] + x[i - n * n] + x[i + n * n];\n"
    "}\n"
    "extern \"C\" __global__ void reduce(const double *x, double *y)\n"
    "{\n"
    "    __shared__ double part[1024];\n"
    "    part[threadIdx.x] = x[blockIdx.x * blockDim.x + threadIdx.x];\n"
    "    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {\n"
    "        __syncthreads();\n"
    "        if (threadIdx.x < half)\n"
    "            part[threadIdx.x] += part[threadIdx.x + half];\n"
    "    }\n"
    "    if (threadIdx.x == 0)\n"
    "        atomicAdd(y, part[0]);\n"
    "}\n"
    "extern \"C\" __global__ void product(const double *x, double *y)\n"
    "{\n"
    "    const int n = blockDim.x;\n"
    "    double sum = 0;\n"
    "    for (int k = 0; k < n; k++)\n"
    "        sum += x[blockIdx.x * n + k] * x[k * n + threadIdx.x];\n"
    "    y[blockIdx.x * n + threadIdx.x] = sum;\n"
    "}\n";

static struct {
    weir_stream streams[2];
    weir_event event;
    weir_module module;
    weir_kernel nothing;
    void *x, *y, *pinned;
} rig;

static void launch(weir_kernel kernel, unsigned blocks, unsigned threads)
{
    void *args[] = {&rig.x, &rig.y};

    BENCH_OK(weir_launch(kernel, (weir_dim3){blocks, 1, 1}, (weir_dim3){threads, 1, 1}, 0, args,
                         rig.streams[0]));
}

static void small_launch(size_t index)
{
    (void)index;
    launch(rig.nothing, 1, 1);
}

static void small_copy(size_t index)
{
    size_t offset = index * SMALL_BYTES;

    BENCH_OK(weir_memcpy_async((char *)rig.x + offset, (char *)rig.pinned + offset, SMALL_BYTES,
                               rig.streams[index % 2]));
}

static void small_fill(size_t index)
{
    BENCH_OK(weir_memset_async(rig.x, (int)index, SMALL_BYTES, rig.streams[0]));
}

static void record_or_wait(size_t index)
{
    weir_stream stream = rig.streams[(index + 1) / 2 % 2];

    BENCH_OK(index % 2 ? weir_stream_wait_event(stream, rig.event)
                       : weir_event_record(rig.event, stream));
}

static void allocate_or_free(size_t index)
{
    static void *block;

    BENCH_OK(index % 2 ? weir_free_async(block, rig.streams[0])
                       : weir_malloc_async(WEIR_MEMORY_DEVICE, 1024, rig.streams[0], &block));
}

/* The low and the high x face, on a stream each: they interleave in every row. */
static void halo_face(size_t index)
{
    const size_t pitch = SIDE * sizeof(double), width = HALO * sizeof(double), side = 16;
    weir_copy3d face = {(char *)rig.y + index % 2 * (pitch - width),
                        pitch,
                        pitch * SIDE,
                        rig.x,
                        width,
                        width * side,
                        width,
                        side,
                        side};

    BENCH_OK(weir_memcpy3d_async(&face, rig.streams[index % 2]));
}

/* Each is unordered with its neighbours, and spans all the others. */
static void next_column(size_t index)
{
    BENCH_OK(weir_memset2d_async((char *)rig.x + index * 8, (size_t)LONG_TURN * 8, 0, 8, 4,
                                 rig.streams[index % 2]));
}

static void append_or_read_all(size_t index)
{
    BENCH_OK(index % 2 ? weir_check_access(rig.x, index * 8, WEIR_READ, rig.streams[0])
                       : weir_memset_async((char *)rig.x + index * 8, 0, 16, rig.streams[0]));
}

/* What weir-check adds to each load and store. */
static void host_loads(size_t index)
{
    weir_check_host_touch((char *)rig.pinned + index % ((size_t)TURN * SMALL_BYTES), 1, WEIR_READ,
                          NULL);
}

static void run_kernel(const char *name, unsigned blocks)
{
    weir_kernel kernel;

    BENCH_OK(weir_module_kernel(rig.module, name, &kernel));
    launch(kernel, blocks, SIDE);
    BENCH_OK(weir_stream_sync(rig.streams[0]));
}

static void whole_saxpy(size_t index)
{
    (void)index;
    run_kernel("saxpy", SIDE * SIDE);
}

static void whole_stencil(size_t index)
{
    (void)index;
    run_kernel("stencil", SIDE * SIDE);
}

static void whole_reduce(size_t index)
{
    (void)index;
    run_kernel("reduce", SIDE * SIDE / 4);
}

static void whole_product(size_t index)
{
    (void)index;
    run_kernel("product", 16 * SIDE);
}

static const struct job {
    const char *name;
    void (*step)(size_t index);
    size_t steps, turns;
} jobs[] = {{"launch", small_launch, TURN, TURNS},
            {"small copy", small_copy, TURN, TURNS},
            {"small memset", small_fill, TURN, TURNS},
            {"event record or wait", record_or_wait, TURN, TURNS},
            {"pool alloc or free", allocate_or_free, TURN, TURNS},
            {"halo face", halo_face, TURN, TURNS},
            {"column among 100,000", next_column, LONG_TURN, LONG_TURNS},
            {"append or read among 100,000", append_or_read_all, LONG_TURN, LONG_TURNS},
            {"host load of pinned memory", host_loads, LONG_TURN, LONG_TURNS},
            {"host saxpy kernel", whole_saxpy, 1, KERNEL_TURNS},
            {"host stencil kernel", whole_stencil, 1, KERNEL_TURNS},
            {"host reduction kernel", whole_reduce, 1, KERNEL_TURNS},
            {"host matrix product kernel", whole_product, 1, KERNEL_TURNS}};

static bool is_host_kernel(const struct job *job)
{
    return job->steps == 1;
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median time of a step. The sync counts, since the checker drops its history there. */
static double measure(const struct job *job)
{
    size_t steps = job->steps, turns = job->turns;
    double times[TURNS];

    for (size_t turn = 0; turn < turns; turn++) {
        double start = bench_now_ns();

        for (size_t i = 0; i < steps; i++)
            job->step(i);
        BENCH_OK(weir_device_sync(0));
        times[turn] = (bench_now_ns() - start) / (double)steps;
    }
    qsort(times, turns, sizeof(*times), by_value);
    return times[turns / 2];
}

static void restart(enum mode mode)
{
    BENCH_OK(weir_shutdown());
    setenv("WEIR_CHECK", mode == CHECKED ? "1" : "0", 1);
    setenv("WEIR_TRACE", mode == TRACED ? "/dev/null" : "", 1);
    for (size_t i = 0; i < COUNT_OF(rig.streams); i++)
        BENCH_OK(weir_stream_create(0, WEIR_STREAM_NONBLOCKING, &rig.streams[i]));
    BENCH_OK(weir_event_create(0, &rig.event));
    BENCH_OK(weir_module_compile(0, source, "watch.cu", NULL, &rig.module));
    BENCH_OK(weir_module_kernel(rig.module, "nothing", &rig.nothing));
    BENCH_OK(weir_malloc(0, WEIR_MEMORY_DEVICE, CUBE_BYTES, &rig.x));
    BENCH_OK(weir_malloc(0, WEIR_MEMORY_DEVICE, CUBE_BYTES, &rig.y));
    BENCH_OK(weir_malloc(0, WEIR_MEMORY_PINNED, (size_t)TURN * SMALL_BYTES, &rig.pinned));
    BENCH_OK(weir_memset(rig.x, 0, CUBE_BYTES));
    BENCH_OK(weir_memset(rig.y, 0, CUBE_BYTES));
    BENCH_OK(weir_memset(rig.pinned, 0, (size_t)TURN * SMALL_BYTES));
}

static void report(const struct job *job, const double times[MODES])
{
    char name[80];

    snprintf(name, sizeof(name), "%s, checker and trace off", job->name);
    bench_figure(name, times[PLAIN], "ns", BENCH_NO_BOUND, 0);
    snprintf(name, sizeof(name), "%s, under WEIR_CHECK", job->name);
    if (is_host_kernel(job)) {
        bench_figure(name, times[CHECKED] / times[PLAIN], "times as long", BENCH_AT_MOST, 10);
        return;
    }
    bench_figure(name, times[CHECKED] - times[PLAIN], "ns more", BENCH_AT_MOST, 2000);
    snprintf(name, sizeof(name), "%s, under WEIR_TRACE", job->name);
    bench_figure(name, times[TRACED] - times[PLAIN], "ns more", BENCH_NO_BOUND, 0);
}

int main(int argc, char **argv)
{
    double times[COUNT_OF(jobs)][MODES] = {{0}};

    bench_start(argc, argv);

    bool on_host = strcmp(weir_backend_name(), "host") == 0;
    for (enum mode mode = PLAIN; mode < MODES; mode++) {
        restart(mode);
        for (size_t i = 0; i < COUNT_OF(jobs); i++)
            if (bench_selected(jobs[i].name) && (on_host || !is_host_kernel(&jobs[i])))
                times[i][mode] = measure(&jobs[i]);
    }
    BENCH_VERIFY(weir_check_findings() == 0);
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        if (times[i][PLAIN] != 0)
            report(&jobs[i], times[i]);
    return bench_finish();
}
