/* A time step of small operations, replayed. Each turn enqueues many steps and then waits once, as
 * a time loop does. Both sides use the same native stream. */
#include "bench/halo.h"

#include <string.h>

enum { KERNELS = 24, GROUPS = 6, THREADS = 256, BYTES = THREADS * sizeof(int), STEPS = 200 };

static const char source[] = "extern \"C\" __global__ void add(int *x, int value) {\n"
                             "    x[threadIdx.x] += value;\n"
                             "}\n";

struct step {
    void (*enqueue)(bool by_vendor);
    weir_graph graph;
    void *vendor_graph;
};

static weir_kernel kernel;
static void *native_kernel;
static int addend = 1;
static weir_copy3d halo[HALO_BOXES];

static char *on_device(size_t index)
{
    return copy_buffers.dst[WEIR_MEMORY_DEVICE] + index * BYTES;
}

static void launch(bool by_vendor, void *x)
{
    void *args[] = {&x, &addend};

    if (by_vendor)
        BENCH_VENDOR_OK(bench_vendor->launch(native_kernel, 1, THREADS, args, copy_buffers.native));
    else
        BENCH_OK(weir_launch(kernel, (weir_dim3){1, 1, 1}, (weir_dim3){THREADS, 1, 1}, 0, args,
                             copy_buffers.stream));
}

static void copy(bool by_vendor, void *dst, const void *src)
{
    if (by_vendor)
        BENCH_VENDOR_OK(bench_vendor->copy(dst, src, BYTES, copy_buffers.native));
    else
        BENCH_OK(weir_memcpy_async(dst, src, BYTES, copy_buffers.stream));
}

static void kernels(bool by_vendor)
{
    for (int i = 0; i < KERNELS; i++)
        launch(by_vendor, on_device(0));
}

static void mixed(bool by_vendor)
{
    for (int i = 0; i < GROUPS; i++) {
        copy(by_vendor, on_device(1), copy_buffers.src[WEIR_MEMORY_PINNED]);
        if (by_vendor)
            BENCH_VENDOR_OK(bench_vendor->set(on_device(2), 0, BYTES, copy_buffers.native));
        else
            BENCH_OK(weir_memset_async(on_device(2), 0, BYTES, copy_buffers.stream));
        copy(by_vendor, on_device(3), on_device(0));
        launch(by_vendor, on_device(0));
    }
}

static void pack(bool by_vendor)
{
    if (by_vendor)
        halo_launch_by_hand();
    else
        BENCH_OK(weir_memcpy3d_batch_async(halo, HALO_BOXES, copy_buffers.stream));
}

static void *capture(const struct step *step)
{
    void *graph = NULL;

    BENCH_VENDOR_OK(bench_vendor->capture_begin(copy_buffers.native));
    step->enqueue(true);
    BENCH_VENDOR_OK(bench_vendor->capture_end(copy_buffers.native, &graph));
    return graph;
}

static struct step record(void (*enqueue)(bool by_vendor))
{
    struct step step = {.enqueue = enqueue};

    BENCH_OK(weir_graph_begin(copy_buffers.stream));
    enqueue(false);
    BENCH_OK(weir_graph_end(copy_buffers.stream, &step.graph));
    if (bench_vendor) {
        void *graph = capture(&step);

        BENCH_VENDOR_OK(bench_vendor->exec_create(graph, &step.vendor_graph));
        BENCH_VENDOR_OK(bench_vendor->graph_destroy(graph));
    }
    return step;
}

static void replay(void *data, size_t count)
{
    while (count-- > 0)
        BENCH_OK(weir_graph_launch(((struct step *)data)->graph, copy_buffers.stream));
    BENCH_OK(weir_stream_sync(copy_buffers.stream));
}

static void call_by_call(void *data, size_t count)
{
    while (count-- > 0)
        ((struct step *)data)->enqueue(bench_vendor != NULL);
    BENCH_OK(weir_stream_sync(copy_buffers.stream));
}

static void vendor_replay(void *data, size_t count)
{
    const struct step *step = data;

    while (count-- > 0)
        BENCH_VENDOR_OK(bench_vendor->exec_launch(step->vendor_graph, copy_buffers.native));
    copy_vendor_sync();
}

static void update(void *data, size_t count)
{
    const struct step *step = data;

    while (count-- > 0) {
        addend++;
        BENCH_OK(weir_graph_begin(copy_buffers.stream));
        step->enqueue(false);
        BENCH_OK(weir_graph_update(copy_buffers.stream, step->graph));
        BENCH_OK(weir_graph_launch(step->graph, copy_buffers.stream));
    }
    BENCH_OK(weir_stream_sync(copy_buffers.stream));
}

static void vendor_update(void *data, size_t count)
{
    const struct step *step = data;

    while (count-- > 0) {
        addend++;

        void *graph = capture(step);
        BENCH_VENDOR_OK(bench_vendor->exec_update(step->vendor_graph, graph));
        BENCH_VENDOR_OK(bench_vendor->graph_destroy(graph));
        BENCH_VENDOR_OK(bench_vendor->exec_launch(step->vendor_graph, copy_buffers.native));
    }
    copy_vendor_sync();
}

/* From cleared memory, leaves in pageable memory what one step does. */
static void run_once(bench_fn run, struct step *step, char *result)
{
    BENCH_OK(weir_memset(on_device(0), 1, copy_buffers.size));
    run(step, 1);
    BENCH_OK(weir_memcpy(result, on_device(0), copy_buffers.size));
}

static void compare(struct bench_case bench, struct step *step)
{
    char *got = copy_buffers.dst[WEIR_MEMORY_PAGEABLE];
    char *expected = copy_buffers.dst[WEIR_MEMORY_PINNED];

    run_once(bench.weir, step, got);
    run_once(call_by_call, step, expected);
    BENCH_VERIFY(memcmp(got, expected, copy_buffers.size) == 0);
    bench.data = step;
    bench.count = bench_vendor ? STEPS : 0;
    bench.min_ratio = bench_vendor ? bench.min_ratio : 0;
    bench_run(&bench);
}

int main(int argc, char **argv)
{
    const struct cube cube = {40, 2, sizeof(double)};
    weir_module module = NULL;

    bench_start(argc, argv);
    copy_start(MIB);
    BENCH_OK(weir_module_compile(0, source, "add.cu", NULL, &module));
    BENCH_OK(weir_module_kernel(module, "add", &kernel));
    if (bench_vendor)
        BENCH_VENDOR_OK(bench_vendor->kernel_compile(source, "add", &native_kernel));
    halo_list(cube, WEIR_MEMORY_DEVICE, false, halo);
    halo_plan_by_hand(halo);

    struct step steps[] = {record(kernels), record(mixed), record(pack)};
    compare((struct bench_case){"24 kernels", .weir = replay, .baseline = call_by_call,
                                .against = "launching them", .min_ratio = 4.5},
            &steps[0]);
    compare((struct bench_case){"24 kernels, vendor's graph", .weir = replay,
                                .vendor = vendor_replay, .min_ratio = 0.95},
            &steps[0]);
    compare((struct bench_case){"6 x (upload, memset, copy, kernel)", .weir = replay,
                                .vendor = vendor_replay, .min_ratio = 1.5},
            &steps[1]);
    compare((struct bench_case){"halo pack of 40^3", .weir = replay, .baseline = call_by_call,
                                .against = "launching a kernel", .min_ratio = 1.2},
            &steps[2]);
    compare((struct bench_case){"24 kernels: record, update and launch", .weir = update,
                                .vendor = vendor_update, .min_ratio = 0.9},
            &steps[0]);
    copy_finish();
    return bench_finish();
}
