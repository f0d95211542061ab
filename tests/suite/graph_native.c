/* Graphs beside vendor code (R13): its work in weir's recording, and weir's in its capture. */
#include "graph_support.h"

#include <stdatomic.h>

static void never_runs(void *data)
{
    (void)data;
    FAIL("a refused function ran");
}

static void record_around_foreign_work(const struct stage *stage, int value, atomic_int *calls)
{
    const struct vendor *vendor = test_vendor();

    ASSERT_OK(weir_graph_begin(stage->stream));
    ASSERT_OK(weir_memset_async(stage->spare, value, STAGE_BYTES, stage->stream));
    ASSERT_VENDOR_OK(vendor->copy(stage->device, stage->spare, KIB, native_of(stage->stream)));
    ASSERT_OK(weir_stream_wait_stream(stage->other, stage->stream));
    ASSERT_VENDOR_OK(vendor->set(stage->device, value + 1, 1, native_of(stage->other)));
    ASSERT_OK(weir_stream_wait_stream(stage->stream, stage->other));
    ASSERT_OK(weir_stream_callback(stage->stream, test_count, calls));
    ASSERT_VENDOR_OK(vendor->copy(stage->pinned, stage->device, KIB, native_of(stage->stream)));
}

/* The first time, the native streams are asked for only once the recording has begun. */
TEST(graph_native, other_codes_work_is_recorded_in_its_place, NEEDS_VENDOR)
{
    struct stage stage = stage_open();
    atomic_int calls = 0;

    record_around_foreign_work(&stage, 10, &calls);

    weir_graph graph = graph_end(stage.stream);
    ASSERT_OK(weir_device_sync(0));
    ASSERT_BYTES(stage.device, 0, STAGE_BYTES);
    for (int round = 1; round <= 3; round++) {
        graph_run(graph, round % 2 ? NULL : stage.other);
        ASSERT_EQ(stage.pinned[0], 10 * round + 1);
        ASSERT_BYTES(stage.pinned + 1, 10 * round, KIB - 1);
        ASSERT_EQ(calls, round);
        record_around_foreign_work(&stage, 10 * (round + 1), &calls);
        ASSERT_OK(weir_graph_update(stage.stream, graph));
    }
}

TEST(graph_native, a_borrowed_stream_records_a_foreign_kernel, NEEDS_GPU | NEEDS_KERNELS)
{
    const struct vendor *vendor = test_vendor();
    struct stage stage = stage_open();
    void *native, *kernel;

    ASSERT_VENDOR_OK(vendor->device_set(0));
    ASSERT_VENDOR_OK(vendor->kernel_compile(
        "extern \"C\" __global__ void add(char *p) { p[blockIdx.x * 64 + threadIdx.x] += 2; }",
        "add", &kernel));
    ASSERT_VENDOR_OK(vendor->stream_create(true, &native));
    ASSERT_OK(weir_stream_wrap(0, native, 0, &stage.stream));
    ASSERT_OK(weir_graph_begin(stage.stream));
    ASSERT_OK(weir_memset_async(stage.device, 5, STAGE_BYTES, stage.stream));
    ASSERT_VENDOR_OK(
        vendor->launch(kernel, STAGE_BYTES / 64, 64, (void *[]){&stage.device}, native));
    ASSERT_OK(weir_memcpy_async(stage.pinned, stage.device, STAGE_BYTES, stage.stream));
    stage_expect_recorded(&stage, 7);
}

TEST(graph_native, a_recording_that_other_code_spoiled_fails_and_frees_the_stream, NEEDS_VENDOR)
{
    struct stage stage = stage_open();
    void *native = native_of(stage.stream);
    weir_graph graph = NULL;

    ASSERT_OK(weir_graph_begin(stage.stream));
    stage_send(&stage, 7, stage.stream);
    ASSERT(test_vendor()->stream_sync(native) != 0);
    ASSERT(weir_graph_end(stage.stream, &graph) != WEIR_OK);
    ASSERT(graph == NULL && !is_recording(stage.stream));
    stage_send(&stage, 8, stage.stream);
    ASSERT_OK(weir_stream_sync(stage.stream));
    ASSERT_BYTES(stage.pinned, 8, STAGE_BYTES);
}

static void *end_own_capture(void *native)
{
    void *graph, *exec;

    ASSERT_VENDOR_OK(test_vendor()->capture_end(native, &graph));
    ASSERT_VENDOR_OK(test_vendor()->exec_create(graph, &exec));
    ASSERT_VENDOR_OK(test_vendor()->graph_destroy(graph));
    return exec;
}

static void run_own_graph(void *exec, void *native)
{
    ASSERT_VENDOR_OK(test_vendor()->exec_launch(exec, native));
    ASSERT_VENDOR_OK(test_vendor()->stream_sync(native));
}

static void replay_in_own_capture(void)
{
    struct stage stage = stage_open();
    weir_kernel mix = test_can(NEEDS_KERNELS) ? kernel_of(mix_module(), "mix") : NULL;
    void *native = native_of(stage.stream);
    const weir_copy halves[] = {{stage.spare, stage.device, KIB},
                                {stage.spare + KIB, stage.device + KIB, KIB}};

    ASSERT_VENDOR_OK(test_vendor()->capture_begin(native));
    ASSERT_OK(weir_memset_async(stage.device, 7, KIB, stage.stream));
    ASSERT_OK(weir_fill_async(stage.device + KIB, "\7\7\7\7", 4, KIB / 4, stage.stream));
    ASSERT_OK(weir_memcpy_batch_async(halves, 2, stage.stream));
    if (mix)
        mix_launch(mix, stage.spare, stage.device, 2 * KIB, 1, stage.stream);
    ASSERT_OK(weir_memcpy2d_async(stage.pinned, 32, stage.spare, 64, 32, 32, stage.stream));

    void *exec = end_own_capture(native);
    ASSERT_OK(weir_device_sync(0));
    ASSERT_BYTES(stage.device, 0, STAGE_BYTES);
    for (int round = 0; round < 2; round++) {
        stage_send(&stage, 1, stage.stream);
        run_own_graph(exec, native);
        ASSERT_BYTES(stage.pinned, mix ? 3 * 7 + 7 + 1 : 7, KIB);
    }
}

TEST(graph_native, calls_in_the_programs_own_capture_replay, NEEDS_VENDOR)
{
    replay_in_own_capture();
}

TEST(graph_native, they_do_so_under_the_watchers, NEEDS_VENDOR)
{
    setenv("WEIR_CHECK", "1", 1);
    setenv("WEIR_LAUNCH_BLOCKING", "1", 1);
    setenv("WEIR_TRACE", test_scratch_path("trace.json"), 1);
    replay_in_own_capture();
    ASSERT_EQ(weir_check_findings(), 0);
    ASSERT_OK(weir_shutdown());
}

TEST(graph_native, calls_that_cannot_replay_leave_the_programs_capture_valid, NEEDS_VENDOR)
{
    struct stage stage = stage_open();
    void *native = native_of(stage.stream);
    char pageable[64] = {0};
    void *block, *refused;
    weir_graph graph;

    ASSERT_OK(weir_graph_begin(stage.stream));
    graph = graph_end(stage.stream);
    ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, KIB, stage.stream, &block));
    ASSERT_OK(weir_event_record(stage.event, stage.other));
    ASSERT_VENDOR_OK(test_vendor()->capture_begin(native));
    stage_send(&stage, 7, stage.stream);

    NOT_PERMITTED(weir_malloc_async, WEIR_MEMORY_DEVICE, KIB, stage.stream, &refused);
    NOT_PERMITTED(weir_upload_async, pageable, 64, stage.stream, &refused);
    NOT_PERMITTED(weir_free_async, block, stage.stream);
    NOT_PERMITTED(weir_memcpy_async, stage.spare, pageable, 64, stage.stream);
    NOT_PERMITTED(weir_memcpy_async, pageable, stage.spare, 64, stage.stream);
    NOT_PERMITTED(weir_memset_async, pageable, 1, 64, stage.stream);
    NOT_PERMITTED(weir_stream_callback, stage.stream, never_runs, NULL);
    NOT_PERMITTED(weir_stream_defer, stage.stream, never_runs, NULL);
    NOT_PERMITTED(weir_event_record, stage.event, stage.stream);
    NOT_PERMITTED(weir_stream_wait_event, stage.stream, stage.event);
    NOT_PERMITTED(weir_stream_wait_stream, stage.stream, stage.other);
    NOT_PERMITTED(weir_stream_wait_stream, stage.other, stage.stream);
    NOT_PERMITTED(weir_stream_sync, stage.stream);
    NOT_PERMITTED(weir_stream_query, stage.stream, &(bool){false});
    NOT_PERMITTED(weir_stream_destroy, stage.stream);
    NOT_PERMITTED(weir_thread_sync, 0);
    NOT_PERMITTED(weir_device_sync, 0);
    NOT_PERMITTED(weir_free, stage.spare);
    NOT_PERMITTED(weir_graph_begin, stage.stream);
    NOT_PERMITTED(weir_graph_launch, graph, stage.stream);

    run_own_graph(end_own_capture(native), native);
    ASSERT_BYTES(stage.pinned, 7, STAGE_BYTES);
    ASSERT_OK(weir_free_async(block, stage.stream));
}

/* AMD takes such an event for a captured one. */
TEST(graph_native, the_streams_earlier_events_leave_the_programs_capture_valid, NEEDS_VENDOR)
{
    struct stage stage = stage_open();
    void *native = native_of(stage.stream);

    ASSERT_OK(weir_graph_begin(stage.stream));

    weir_graph graph = graph_end(stage.stream);
    ASSERT_OK(weir_graph_launch(graph, stage.stream));
    ASSERT_OK(weir_event_record(stage.event, stage.stream));
    ASSERT_VENDOR_OK(test_vendor()->capture_begin(native));
    stage_send(&stage, 7, stage.stream);

    const weir_status results[] = {weir_event_query(stage.event, &(bool){false}),
                                   weir_event_sync(stage.event),
                                   weir_stream_wait_event(stage.other, stage.event)};
    for (size_t i = 0; i < COUNT_OF(results); i++)
        ASSERT_STATUS(results[i], results[i] == WEIR_OK ? WEIR_OK : WEIR_ERR_NOT_PERMITTED);
    ASSERT_OK(weir_graph_destroy(graph));
    run_own_graph(end_own_capture(native), native);
    ASSERT_BYTES(stage.pinned, 7, STAGE_BYTES);
}

static void work_elsewhere(void *data)
{
    const struct stage *stage = data;
    char pageable[STAGE_BYTES] = {0};
    void *block;

    ASSERT_OK(weir_upload_async(pageable, sizeof(pageable), stage->other, &block));
    ASSERT_OK(weir_memcpy_async(pageable, block, sizeof(pageable), stage->other));
    ASSERT_OK(weir_free_async(block, stage->other));
    ASSERT_OK(weir_event_record(stage->event, stage->other));
    ASSERT_OK(weir_event_sync(stage->event));
    ASSERT_OK(weir_stream_sync(stage->other));
    ASSERT(test_stream_done(stage->other));
    test_alloc(0, WEIR_MEMORY_DEVICE, KIB);
}

TEST(graph_native, work_in_other_streams_leaves_the_programs_capture_valid, NEEDS_VENDOR)
{
    struct stage stage = stage_open();
    void *native = native_of(stage.stream);

    ASSERT_VENDOR_OK(test_vendor()->capture_begin(native));
    stage_send(&stage, 7, stage.stream);
    work_elsewhere(&stage);
    test_on_thread(work_elsewhere, &stage);
    run_own_graph(end_own_capture(native), native);
    ASSERT_BYTES(stage.pinned, 7, STAGE_BYTES);
}
