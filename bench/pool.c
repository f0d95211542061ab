/* Pools, pointer queries and async arrays, beside what a program would use without weir. */
#include "harness.h"

#include "../tests/support/pool_trace.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SIZES = 1024, FEW_LIVE = 10, MANY_LIVE = 10000, THREADS = 8, POINTERS = 64 };
enum { ARRAY_INTS = 256, ARRAY_BYTES = ARRAY_INTS * sizeof(int), ARRAY_TURN = 200 };

/* Each step frees one of the live blocks and allocates another in its place. */
struct churn {
    weir_stream stream;
    void *native;
    size_t live, step;
    void **blocks;
};

static size_t sizes[SIZES];
static uint16_t places[65536];

static void pick_sizes_and_places(void)
{
    struct test_random random = test_random_seed(1);

    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        sizes[i] = test_random_size(&random, 256, MIB);
    for (size_t i = 0; i < COUNT_OF(places); i++)
        places[i] = (uint16_t)test_random_below(&random, MANY_LIVE);
}

static void **next_place(struct churn *churn, size_t *size)
{
    size_t step = churn->step++;

    *size = sizes[step % SIZES];
    if (step < churn->live)
        return &churn->blocks[step];
    return &churn->blocks[(unsigned)places[step % COUNT_OF(places)] % (unsigned)churn->live];
}

static void weir_churn(struct churn *churn, size_t count)
{
    size_t size;

    while (count-- > 0) {
        void **place = next_place(churn, &size);

        BENCH_OK(weir_free_async(*place, churn->stream));
        BENCH_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, size, churn->stream, place));
    }
}

static void vendor_churn(struct churn *churn, size_t count)
{
    size_t size;

    while (count-- > 0) {
        void **place = next_place(churn, &size);

        if (*place)
            BENCH_VENDOR_OK(bench_vendor->pool_release(*place, churn->native));
        BENCH_VENDOR_OK(bench_vendor->pool_alloc(size, churn->native, place));
    }
}

static struct churn open_churn(size_t live)
{
    struct churn churn = {.live = live, .blocks = calloc(live, sizeof(void *))};

    BENCH_VERIFY(churn.blocks);
    BENCH_OK(weir_stream_create(0, WEIR_STREAM_NONBLOCKING, &churn.stream));
    return churn;
}

static void close_churn(struct churn *churn)
{
    for (size_t i = 0; i < churn->live; i++)
        BENCH_OK(weir_free_async(churn->blocks[i], churn->stream));
    BENCH_OK(weir_stream_destroy(churn->stream));
    free(churn->blocks);
}

static void churn_first(void *churns, size_t count)
{
    weir_churn(churns, count);
}

static void churn_second_by_vendor(void *churns, size_t count)
{
    vendor_churn((struct churn *)churns + 1, count);
}

static void drain_device(void *data)
{
    (void)data;
    BENCH_OK(weir_device_sync(0));
}

static void time_allocation(void)
{
    struct churn churns[] = {open_churn(FEW_LIVE), open_churn(FEW_LIVE)};
    struct churn many = open_churn(MANY_LIVE);

    if (bench_vendor) {
        BENCH_OK(weir_stream_native(churns[1].stream, &churns[1].native));
        BENCH_VENDOR_OK(bench_vendor->pool_keep_all(0));
        vendor_churn(&churns[1], 4 * SIZES);
    }
    weir_churn(&churns[0], 4 * SIZES);
    struct bench_case bench = {.name = "alloc + free, 256 B to 1 MiB, 10 live",
                               .data = churns,
                               .weir = churn_first,
                               .vendor = churn_second_by_vendor,
                               .settle = drain_device,
                               .count = SIZES,
                               .min_ratio = 10};
    struct bench_result few = bench_run(&bench);

    /* Other code may capture such a stream, so each call must ask the vendor. */
    BENCH_OK(weir_stream_native(churns[0].stream, &churns[0].native));
    bench.name = "the same, native stream given out";
    (void)bench_run(&bench);
    free(churns[1].blocks);
    close_churn(&churns[0]);

    /* One after the other, since the pool that holds 10,000 blocks is the only one there is. */
    weir_churn(&many, 10 * MANY_LIVE);
    struct bench_result crowded =
        bench_run(&(struct bench_case){.name = "alloc + free, 256 B to 1 MiB, 10,000 live",
                                       .data = &many,
                                       .weir = churn_first,
                                       .settle = drain_device,
                                       .count = SIZES});
    if (few.ran && crowded.ran)
        bench_figure("speed with 10,000 live, against 10", few.weir_ns / crowded.weir_ns, "x",
                     BENCH_AT_LEAST, 0.5);
    close_churn(&many);
    BENCH_OK(weir_pool_trim(0, WEIR_MEMORY_DEVICE, 0));
}

struct queries {
    const char *pointers[POINTERS];
    bench_fn loop;
    size_t count;
};

static void weir_queries(void *data, size_t count)
{
    const struct queries *queries = data;
    weir_pointer_info info;

    while (count-- > 0) {
        BENCH_OK(weir_pointer_query(queries->pointers[count % POINTERS], &info));
        BENCH_VERIFY(info.kind == WEIR_MEMORY_DEVICE);
    }
}

static void vendor_queries(void *data, size_t count)
{
    const struct queries *queries = data;
    weir_memory kind;

    while (count-- > 0) {
        BENCH_VENDOR_OK(bench_vendor->pointer_query(queries->pointers[count % POINTERS], &kind));
        BENCH_VERIFY(kind == WEIR_MEMORY_DEVICE);
    }
}

static void query_on_thread(int index, void *data)
{
    struct queries *queries = data;

    (void)index;
    queries->loop(queries, queries->count);
}

static void query_on_threads(struct queries *queries, bench_fn loop, size_t count)
{
    queries->loop = loop;
    queries->count = count;
    bench_on_threads(THREADS, query_on_thread, queries);
}

static void weir_team_queries(void *queries, size_t count)
{
    query_on_threads(queries, weir_queries, count);
}

static void vendor_team_queries(void *queries, size_t count)
{
    query_on_threads(queries, vendor_queries, count);
}

/* The pointers are inside plain allocations and pool blocks, half and half. */
static void time_queries(void)
{
    struct queries queries = {0};

    for (size_t i = 0; i < POINTERS; i++) {
        void *memory;

        BENCH_OK(i % 2 ? weir_malloc(0, WEIR_MEMORY_DEVICE, sizes[i], &memory)
                       : weir_malloc_async(WEIR_MEMORY_DEVICE, sizes[i], NULL, &memory));
        queries.pointers[i] = (char *)memory + sizes[i] / 3;
    }
    bench_run(&(struct bench_case){.name = "pointer query, 1 thread",
                                   .data = &queries,
                                   .weir = weir_queries,
                                   .vendor = vendor_queries,
                                   .min_ratio = 4});
    /* Long turns, beside which the waking of the threads is small. */
    bench_run(&(struct bench_case){.name = "pointer query, each of 8 threads",
                                   .data = &queries,
                                   .weir = weir_team_queries,
                                   .vendor = vendor_team_queries,
                                   .count = 100000,
                                   .turns = 7,
                                   .min_ratio = 20});
}

static const char add_source[] = "extern \"C\" __global__ void add(int *sums, const int *terms)\n"
                                 "{\n"
                                 "    sums[threadIdx.x] += terms[threadIdx.x];\n"
                                 "}\n";

/* Without weir: staging that is ready beforehand, each slot handed back by a host function. */
struct slot {
    int *pinned_memory, *device_memory;
    atomic_bool busy;
};

struct arrays {
    weir_stream stream;
    weir_kernel kernel;
    void *native, *native_kernel;
    int *sums;
    int terms[ARRAY_INTS];
    int rounds;
    struct slot slots[ARRAY_TURN];
};

static void weir_arrays(void *data, size_t count)
{
    struct arrays *arrays = data;
    void *block;
    void *args[] = {&arrays->sums, &block};

    for (size_t i = 0; i < count; i++, arrays->rounds++) {
        BENCH_OK(weir_upload_async(arrays->terms, ARRAY_BYTES, arrays->stream, &block));
        BENCH_OK(weir_launch(arrays->kernel, (weir_dim3){1, 1, 1}, (weir_dim3){ARRAY_INTS, 1, 1}, 0,
                             args, arrays->stream));
        BENCH_OK(weir_free_async(block, arrays->stream));
    }
    BENCH_OK(weir_stream_sync(arrays->stream));
}

static void hand_back(void *slot)
{
    ((struct slot *)slot)->busy = false;
}

static void vendor_arrays(void *data, size_t count)
{
    struct arrays *arrays = data;

    for (size_t i = 0; i < count; i++, arrays->rounds++) {
        struct slot *slot = &arrays->slots[i];
        void *args[] = {&arrays->sums, &slot->device_memory};

        BENCH_VERIFY(!atomic_exchange(&slot->busy, true));
        memcpy(slot->pinned_memory, arrays->terms, ARRAY_BYTES);
        BENCH_VENDOR_OK(bench_vendor->copy(slot->device_memory, slot->pinned_memory, ARRAY_BYTES,
                                           arrays->native));
        BENCH_VENDOR_OK(
            bench_vendor->launch(arrays->native_kernel, 1, ARRAY_INTS, args, arrays->native));
        BENCH_VENDOR_OK(bench_vendor->stream_callback(arrays->native, hand_back, slot));
    }
    BENCH_VENDOR_OK(bench_vendor->stream_sync(arrays->native));
}

static void open_arrays(struct arrays *arrays)
{
    weir_module module;
    void *pinned;
    void *device;

    BENCH_OK(weir_module_compile(0, add_source, "add.cu", NULL, &module));
    BENCH_OK(weir_module_kernel(module, "add", &arrays->kernel));
    if (bench_vendor)
        BENCH_VENDOR_OK(bench_vendor->kernel_compile(add_source, "add", &arrays->native_kernel));
    BENCH_OK(weir_stream_create(0, WEIR_STREAM_NONBLOCKING, &arrays->stream));
    BENCH_OK(weir_stream_native(arrays->stream, &arrays->native));
    BENCH_OK(weir_malloc(0, WEIR_MEMORY_PINNED, ARRAY_TURN * ARRAY_BYTES, &pinned));
    BENCH_OK(weir_malloc(0, WEIR_MEMORY_DEVICE, (ARRAY_TURN + 1) * ARRAY_BYTES, &device));
    for (int i = 0; i < ARRAY_TURN; i++) {
        arrays->slots[i].pinned_memory = (int *)pinned + i * ARRAY_INTS;
        arrays->slots[i].device_memory = (int *)device + i * ARRAY_INTS;
    }
    arrays->sums = (int *)device + ARRAY_TURN * ARRAY_INTS;
    BENCH_OK(weir_memset(arrays->sums, 0, ARRAY_BYTES));
    for (int i = 0; i < ARRAY_INTS; i++)
        arrays->terms[i] = i;
}

static void time_arrays(void)
{
    static struct arrays arrays;
    int sums[ARRAY_INTS];

    open_arrays(&arrays);
    bench_run(&(struct bench_case){.name = "1 KiB upload, launch and free",
                                   .data = &arrays,
                                   .weir = weir_arrays,
                                   .vendor = vendor_arrays,
                                   .against = "clean-up by host function",
                                   .count = ARRAY_TURN,
                                   .min_ratio = 2.5});
    BENCH_OK(weir_memcpy(sums, arrays.sums, ARRAY_BYTES));
    for (int i = 0; i < ARRAY_INTS; i++)
        BENCH_VERIFY(sums[i] == arrays.rounds * i);
}

/* While the pool's peak is still zero. */
static void measure_memory(void)
{
    const char *name = "peak reserved / used, 256 B to 256 MiB";
    struct pool_trace_peaks peaks;

    if (!bench_selected(name))
        return;
    BENCH_OK(pool_trace_run(1, 10000, 100, &peaks));
    bench_figure(name, (double)peaks.reserved / (double)peaks.used, "x", BENCH_AT_MOST,
                 (double)pool_trace_bound(peaks.used) / (double)peaks.used);
    BENCH_OK(weir_pool_trim(0, WEIR_MEMORY_DEVICE, 0));
}

static void nap(void *data)
{
    (void)data;
    usleep(2000);
}

/* A particle list that gains 1% a step, in a stream that is never idle. */
static void measure_growth(const char *name, weir_memory kind)
{
    weir_stream stream;
    size_t used = 0;
    size_t peak = 0;

    if (!bench_selected(name))
        return;
    BENCH_OK(weir_stream_create(0, WEIR_STREAM_NONBLOCKING, &stream));
    for (size_t size = 64 * MIB; size < 464 * MIB; size += size / 100) {
        void *block;

        BENCH_OK(weir_malloc_async(kind, size, stream, &block));
        BENCH_OK(weir_stream_callback(stream, nap, NULL));
        BENCH_OK(weir_free_async(block, stream));
        used = size;
    }
    BENCH_OK(weir_stream_destroy(stream));
    BENCH_OK(weir_pool_get_stat(0, kind, WEIR_POOL_PEAK_RESERVED_BYTES, &peak));
    bench_figure(name, (double)peak / (double)used, "x", BENCH_AT_MOST,
                 3 + (double)(64 * MIB) / (double)used);
    BENCH_OK(weir_shutdown()); /* which sets the peaks back to zero */
    BENCH_OK(weir_device_set(0));
}

int main(int argc, char **argv)
{
    setenv("WEIR_HOST_MEMORY", "16G", 0); /* little of it is ever touched */
    bench_start(argc, argv);
    pick_sizes_and_places();
    measure_growth("peak reserved / used, growing device block", WEIR_MEMORY_DEVICE);
    measure_growth("peak reserved / used, growing pinned block", WEIR_MEMORY_PINNED);
    measure_memory();
    time_allocation();
    time_queries();
    time_arrays();
    return bench_finish();
}
