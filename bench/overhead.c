/* What weir adds to the vendor's own calls. Both sides use the same native streams and the same
 * memory, so they meet the same hardware queues. */
#include "harness.h"

#include <semaphore.h>
#include <string.h>

/* A turn stays well inside the driver's queue, so no enqueue waits for the device. */
enum { TURN = 256, SMALL_BYTES = 64, THREADS = 8, THREAD_TURN = 500 };

#define LARGE_BYTES (256 * MIB)

static const char source[] = "extern \"C\" __global__ void nothing(int *unused) {}";

struct lane {
    weir_stream stream;
    weir_event event;
    void *native, *native_event;
    void *device_memory, *pinned_memory;
};

/* The same loop for each side, as one thread runs it. */
struct loops {
    const char *name;
    bench_fn weir, vendor;
};

struct team_job {
    const struct loops *loops;
    bench_fn loop;
    size_t count;
    struct lane lanes[THREADS];
};

static weir_kernel kernel;
static void *native_kernel;

static void open_lane(struct lane *lane, unsigned flags, size_t bytes)
{
    BENCH_OK(weir_stream_create(0, flags, &lane->stream));
    BENCH_OK(weir_stream_native(lane->stream, &lane->native));
    BENCH_OK(weir_event_create(0, &lane->event));
    BENCH_OK(weir_malloc(0, WEIR_MEMORY_DEVICE, bytes, &lane->device_memory));
    BENCH_OK(weir_malloc(0, WEIR_MEMORY_PINNED, bytes, &lane->pinned_memory));
    memset(lane->pinned_memory, 1, bytes);
    if (bench_vendor)
        BENCH_VENDOR_OK(bench_vendor->event_create(&lane->native_event));
}

static void drain(void *data)
{
    BENCH_OK(weir_stream_sync(((struct lane *)data)->stream));
}

static void weir_launches(void *data, size_t count)
{
    const weir_dim3 one = {1, 1, 1};
    struct lane *lane = data;
    void *args[] = {&lane->device_memory};

    while (count-- > 0)
        BENCH_OK(weir_launch(kernel, one, one, 0, args, lane->stream));
}

static void vendor_launches(void *data, size_t count)
{
    struct lane *lane = data;
    void *args[] = {&lane->device_memory};

    while (count-- > 0)
        BENCH_VENDOR_OK(bench_vendor->launch(native_kernel, 1, 1, args, lane->native));
}

static void weir_copies(void *data, size_t count)
{
    const struct lane *lane = data;

    while (count-- > 0)
        BENCH_OK(
            weir_memcpy_async(lane->device_memory, lane->pinned_memory, SMALL_BYTES, lane->stream));
}

static void vendor_copies(void *data, size_t count)
{
    const struct lane *lane = data;

    while (count-- > 0)
        BENCH_VENDOR_OK(bench_vendor->copy(lane->device_memory, lane->pinned_memory, SMALL_BYTES,
                                           lane->native));
}

static void weir_memsets(void *data, size_t count)
{
    const struct lane *lane = data;

    while (count-- > 0)
        BENCH_OK(weir_memset_async(lane->device_memory, 0, SMALL_BYTES, lane->stream));
}

static void vendor_memsets(void *data, size_t count)
{
    const struct lane *lane = data;

    while (count-- > 0)
        BENCH_VENDOR_OK(bench_vendor->set(lane->device_memory, 0, SMALL_BYTES, lane->native));
}

static void weir_records(void *data, size_t count)
{
    const struct lane *lane = data;

    while (count-- > 0)
        BENCH_OK(weir_event_record(lane->event, lane->stream));
}

static void vendor_records(void *data, size_t count)
{
    const struct lane *lane = data;

    while (count-- > 0)
        BENCH_VENDOR_OK(bench_vendor->event_record(lane->native_event, lane->native));
}

static void weir_queries(void *data, size_t count)
{
    const struct lane *lane = data;
    bool done;

    while (count-- > 0)
        BENCH_OK(weir_event_query(lane->event, &done));
}

static void vendor_queries(void *data, size_t count)
{
    const struct lane *lane = data;

    while (count-- > 0) {
        int code = bench_vendor->event_query(lane->native_event);
        BENCH_VERIFY(code == 0 || code == VENDOR_NOT_READY);
    }
}

static void record_both_events(struct lane *lane)
{
    weir_records(lane, 1);
    if (bench_vendor)
        vendor_records(lane, 1);
}

static void wait_at_gate(void *gate)
{
    while (sem_wait(gate) != 0)
        continue;
}

static void time_events(struct lane *lane)
{
    struct bench_case query = {
        .data = lane, .weir = weir_queries, .vendor = vendor_queries, .max_extra_ns = 50};
    sem_t gate;

    bench_run(&(struct bench_case){.name = "event record",
                                   .data = lane,
                                   .weir = weir_records,
                                   .vendor = vendor_records,
                                   .settle = drain,
                                   .count = TURN,
                                   .max_extra_ns = 50});

    BENCH_VERIFY(sem_init(&gate, 0, 0) == 0);
    BENCH_OK(weir_stream_callback(lane->stream, wait_at_gate, &gate));
    record_both_events(lane);
    query.name = "event query, pending";
    bench_run(&query);
    sem_post(&gate);
    drain(lane);
    query.name = "event query, complete";
    bench_run(&query);
}

struct transfer {
    struct lane *lane;
    void *dst;
    const void *src;
};

static void weir_transfers(void *data, size_t count)
{
    const struct transfer *transfer = data;

    while (count-- > 0)
        BENCH_OK(
            weir_memcpy_async(transfer->dst, transfer->src, LARGE_BYTES, transfer->lane->stream));
    drain(transfer->lane);
}

static void vendor_transfers(void *data, size_t count)
{
    const struct transfer *transfer = data;

    while (count-- > 0)
        BENCH_VENDOR_OK(
            bench_vendor->copy(transfer->dst, transfer->src, LARGE_BYTES, transfer->lane->native));
    BENCH_VENDOR_OK(bench_vendor->stream_sync(transfer->lane->native));
}

static void time_transfers(struct lane *lane)
{
    struct transfer up = {lane, lane->device_memory, lane->pinned_memory};
    struct transfer down = {lane, lane->pinned_memory, lane->device_memory};
    struct bench_case bench = {.name = "pinned upload, 256 MiB",
                               .data = &up,
                               .weir = weir_transfers,
                               .vendor = vendor_transfers,
                               .bytes = LARGE_BYTES,
                               .turns = 61,
                               .min_ratio = 0.97};
    unsigned char *bytes = lane->pinned_memory;

    weir_transfers(&up, 1);
    memset(bytes, 0, LARGE_BYTES);
    weir_transfers(&down, 1);
    BENCH_VERIFY(bytes[0] == 1 && memcmp(bytes, bytes + 1, LARGE_BYTES - 1) == 0);

    bench_run(&bench);
    bench.name = "pinned download, 256 MiB";
    bench.data = &down;
    bench_run(&bench);
}

/* Here weir also supplies an order that NVIDIA's call alone gets wrong. */
static void time_ordered_uploads(void)
{
    static const char *const names[] = {
        "pinned upload, 64 B, blocking stream", "pageable upload, 64 B, blocking stream",
        "pinned upload, 64 B, null stream", "pageable upload, 64 B, null stream"};
    static char pageable[SMALL_BYTES];
    struct lane blocking = {0};

    open_lane(&blocking, 0, SMALL_BYTES);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct lane lane = blocking;

        if (i >= 2)
            lane.native = lane.stream = NULL;
        if (i % 2 != 0)
            lane.pinned_memory = pageable;
        bench_run(&(struct bench_case){.name = names[i],
                                       .data = &lane,
                                       .weir = weir_copies,
                                       .vendor = vendor_copies,
                                       .settle = drain,
                                       .count = TURN,
                                       .min_ratio = i % 2 != 0 ? 0.85 : 0.9});
    }
}

static void open_team_lane(int index, void *data)
{
    open_lane(&((struct team_job *)data)->lanes[index], WEIR_STREAM_NONBLOCKING, SMALL_BYTES);
}

static void run_team_lane(int index, void *data)
{
    struct team_job *job = data;

    job->loop(&job->lanes[index], job->count);
    drain(&job->lanes[index]);
}

static void run_team(struct team_job *job, bench_fn loop, size_t count)
{
    job->loop = loop;
    job->count = count / THREADS;
    bench_on_threads(THREADS, run_team_lane, job);
}

static void weir_team(void *job, size_t count)
{
    run_team(job, ((struct team_job *)job)->loops->weir, count);
}

static void vendor_team(void *job, size_t count)
{
    run_team(job, ((struct team_job *)job)->loops->vendor, count);
}

int main(int argc, char **argv)
{
    static const struct loops alone[] = {{"launch", weir_launches, vendor_launches},
                                         {"pinned upload, 64 B", weir_copies, vendor_copies},
                                         {"memset, 64 B", weir_memsets, vendor_memsets}};
    static const struct loops together[] = {
        {"8 threads: launch", weir_launches, vendor_launches},
        {"8 threads: pinned upload, 64 B", weir_copies, vendor_copies},
        {"8 threads: memset, 64 B", weir_memsets, vendor_memsets}};
    struct team_job job = {0};
    struct lane lane = {0};
    weir_module module;

    bench_start(argc, argv);
    BENCH_OK(weir_module_compile(0, source, "nothing.cu", NULL, &module));
    BENCH_OK(weir_module_kernel(module, "nothing", &kernel));
    if (bench_vendor)
        BENCH_VENDOR_OK(bench_vendor->kernel_compile(source, "nothing", &native_kernel));
    open_lane(&lane, WEIR_STREAM_NONBLOCKING, LARGE_BYTES);

    for (size_t i = 0; i < COUNT_OF(alone); i++)
        bench_run(&(struct bench_case){.name = alone[i].name,
                                       .data = &lane,
                                       .weir = alone[i].weir,
                                       .vendor = alone[i].vendor,
                                       .settle = drain,
                                       .count = TURN,
                                       .turns = 201,
                                       .min_ratio = 1 / 1.05});
    time_events(&lane);
    time_transfers(&lane);
    time_ordered_uploads();

    bench_on_threads(THREADS, open_team_lane, &job);
    for (size_t i = 0; i < COUNT_OF(together); i++) {
        job.loops = &together[i];
        bench_run(&(struct bench_case){.name = together[i].name,
                                       .data = &job,
                                       .weir = weir_team,
                                       .vendor = vendor_team,
                                       .count = (size_t)THREADS * THREAD_TURN,
                                       .turns = 61,
                                       .min_ratio = 0.95});
    }
    return bench_finish();
}
