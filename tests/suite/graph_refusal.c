/* What graphs refuse, and that a refusal leaves the recording and the streams usable (R13). */
#include "graph_support.h"

#define INVALID(...) ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, __VA_ARGS__)

static void never_runs(void *data)
{
    (void)data;
    FAIL("a refused function ran");
}

static weir_graph empty_graph(weir_stream stream)
{
    ASSERT_OK(weir_graph_begin(stream));
    return graph_end(stream);
}

TEST(graph_refusal, a_blocking_stream_that_other_code_can_reach, NEEDS_NOTHING)
{
    struct stage stage = stage_open();
    weir_stream given_out = test_stream(0, 0);
    weir_stream borrowed, null_stream;

    ASSERT_OK(weir_stream_wrap(0, native_of(given_out), 0, &borrowed));
    ASSERT_OK(weir_stream_null(0, &null_stream));

    const weir_stream streams[] = {NULL, null_stream, given_out, borrowed};
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        INVALID(weir_graph_begin, streams[i]);
    ASSERT_OK(weir_graph_begin(stage.stream));
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        NOT_PERMITTED(weir_stream_wait_stream, streams[i], stage.stream);
        ASSERT(!is_recording(streams[i]));
    }
    stage_send(&stage, 7, stage.stream);
    stage_expect_recorded(&stage, 7);
}

TEST(graph_refusal, the_null_stream_and_the_native_one_while_a_blocking_stream_records,
     NEEDS_NOTHING)
{
    struct stage stage = stage_open();

    stage.stream = test_stream(0, 0);
    ASSERT_OK(weir_graph_begin(stage.stream));
    stage_send(&stage, 7, stage.stream);
    NOT_PERMITTED(weir_memset_async, stage.spare, 1, STAGE_BYTES, NULL);
    NOT_PERMITTED(weir_memcpy, stage.spare, stage.device, STAGE_BYTES);
    NOT_PERMITTED(weir_stream_sync, NULL);
    NOT_PERMITTED(weir_stream_native, stage.stream, &(void *){NULL});
    stage_expect_recorded(&stage, 7);
    ASSERT_BYTES(stage.spare, 0, STAGE_BYTES);
}

static void refuse_waits(const struct stage *stage)
{
    bool done;

    NOT_PERMITTED(weir_stream_sync, stage->stream);
    NOT_PERMITTED(weir_stream_query, stage->stream, &done);
    NOT_PERMITTED(weir_thread_sync, 0);
    NOT_PERMITTED(weir_thread_query, 0, &done);
    NOT_PERMITTED(weir_device_sync, 0);
    NOT_PERMITTED(weir_free, stage->spare);
    NOT_PERMITTED(weir_stream_destroy, stage->stream);
    NOT_PERMITTED(weir_stream_destroy_async, stage->stream);
    NOT_PERMITTED(weir_stream_wait_event, stage->stream, stage->event);
    NOT_PERMITTED(weir_stream_wait_stream, stage->stream, stage->other);
}

static void refuse_work(const struct stage *stage, void *outside_block, weir_graph graph)
{
    char pageable[64] = {0};
    const weir_copy items[] = {{stage->spare, stage->device, 64}, {pageable, stage->device, 64}};

    NOT_PERMITTED(weir_memcpy_async, pageable, stage->device, 64, stage->stream);
    NOT_PERMITTED(weir_memcpy_async, pageable, pageable + 32, 32, stage->stream);
    NOT_PERMITTED(weir_memcpy2d_async, pageable, 16, stage->device, 16, 8, 4, stage->stream);
    NOT_PERMITTED(weir_memcpy_batch_async, items, 2, stage->stream);
    NOT_PERMITTED(weir_memset_async, pageable, 1, 64, stage->stream);
    NOT_PERMITTED(weir_free_async, outside_block, stage->stream);
    NOT_PERMITTED(weir_free_async, stage->spare, stage->stream);
    NOT_PERMITTED(weir_stream_defer, stage->stream, never_runs, NULL);
    NOT_PERMITTED(weir_graph_launch, graph, stage->stream);
    ASSERT_REFUSED(WEIR_ERR_OUT_OF_BOUNDS, weir_memset_async, stage->spare, 1, STAGE_BYTES + 1,
                   stage->stream);
    ASSERT_BYTES(pageable, 0, 64);
}

TEST(graph_refusal, what_cannot_be_recorded, NEEDS_NOTHING)
{
    struct stage stage = stage_open();
    weir_graph graph = empty_graph(stage.stream);
    void *outside_block;

    ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, KIB, stage.stream, &outside_block));
    ASSERT_OK(weir_event_record(stage.event, stage.other));
    /* The second time the vendor captures too. */
    for (int value = 1; value <= 2; value++) {
        ASSERT_OK(weir_graph_begin(stage.stream));
        stage_send(&stage, value, stage.stream);
        refuse_waits(&stage);
        refuse_work(&stage, outside_block, graph);
        stage_expect_recorded(&stage, value);
        ASSERT_BYTES(stage.spare, 0, STAGE_BYTES);
        native_of(stage.stream);
    }
    ASSERT_OK(weir_free_async(outside_block, stage.stream));
}

TEST(graph_refusal, a_wait_by_the_host_for_a_recorded_event, NEEDS_NOTHING)
{
    struct stage stage = stage_open();

    ASSERT_OK(weir_graph_begin(stage.stream));
    stage_send(&stage, 7, stage.stream);
    ASSERT_OK(weir_event_record(stage.event, stage.stream));
    NOT_PERMITTED(weir_event_sync, stage.event);
    NOT_PERMITTED(weir_event_query, stage.event, &(bool){false});
    stage_expect_recorded(&stage, 7);
}

TEST(graph_refusal, a_wait_between_two_recordings, NEEDS_NOTHING)
{
    struct stage stage = stage_open();

    ASSERT_OK(weir_graph_begin(stage.stream));
    ASSERT_OK(weir_graph_begin(stage.other));
    stage_send(&stage, 7, stage.stream);
    stage_send(&stage, 8, stage.other);
    ASSERT_OK(weir_event_record(stage.event, stage.other));
    NOT_PERMITTED(weir_stream_wait_event, stage.stream, stage.event);
    NOT_PERMITTED(weir_stream_wait_stream, stage.other, stage.stream);
    stage_expect_recorded(&stage, 7);
    stage.stream = stage.other;
    stage_expect_recorded(&stage, 8);
}

TEST(graph_refusal, streams_of_another_device, NEEDS_TWO_DEVICES)
{
    struct stage stage = stage_open();
    weir_stream far = test_stream(1, WEIR_STREAM_NONBLOCKING);

    ASSERT_REFUSED(WEIR_ERR_INVALID_DEVICE, weir_graph_launch, empty_graph(stage.stream), far);
    native_of(stage.stream);
    ASSERT_OK(weir_graph_begin(stage.stream));
    stage_send(&stage, 7, stage.stream);
    NOT_PERMITTED(weir_stream_wait_stream, far, stage.stream);
    ASSERT_OK(weir_device_sync(1));
    stage_expect_recorded(&stage, 7);
}

TEST(graph_refusal, an_end_with_a_stream_unjoined_or_a_block_unfreed, NEEDS_NOTHING)
{
    struct stage stage = stage_open();
    void *block;

    ASSERT_OK(weir_graph_begin(stage.stream));
    stage_send(&stage, 7, stage.stream);

    weir_graph graph = graph_end(stage.stream);
    for (int variant = 0; variant < 8; variant++) {
        weir_graph untouched = graph;

        if (variant == 4)
            native_of(stage.stream), native_of(stage.other);
        ASSERT_OK(weir_graph_begin(stage.stream));
        ASSERT_OK(weir_stream_wait_stream(stage.other, stage.stream));
        if (variant & 1)
            stage_send(&stage, 8, stage.other);
        else
            ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, KIB, stage.stream, &block));
        if (variant & 2)
            INVALID(weir_graph_update, stage.stream, graph);
        else
            INVALID(weir_graph_end, stage.stream, &untouched);
        ASSERT(untouched == graph && !is_recording(stage.stream) && !is_recording(stage.other));
        ASSERT_EQ(test_pool_stat(0, WEIR_MEMORY_DEVICE, WEIR_POOL_USED_BYTES), 0);
        memset(stage.pinned, 0, STAGE_BYTES);
        graph_run(graph, stage.other);
        ASSERT_BYTES(stage.pinned, 7, STAGE_BYTES);
    }
}

TEST(graph_refusal, a_begin_or_an_end_out_of_turn, NEEDS_NOTHING)
{
    struct stage stage = stage_open();
    weir_graph graph = empty_graph(stage.stream);

    INVALID(weir_graph_end, stage.stream, &graph);
    INVALID(weir_graph_update, stage.stream, graph);
    INVALID(weir_stream_recording, stage.stream, NULL);
    ASSERT_OK(weir_graph_begin(stage.stream));
    ASSERT_OK(weir_stream_wait_stream(stage.other, stage.stream));
    stage_send(&stage, 7, stage.other);
    NOT_PERMITTED(weir_graph_begin, stage.stream);
    NOT_PERMITTED(weir_graph_begin, stage.other);
    INVALID(weir_graph_end, stage.other, &graph);
    ASSERT_OK(weir_stream_wait_stream(stage.stream, stage.other));
    stage_expect_recorded(&stage, 7);
}

TEST(graph_refusal, handles_that_are_no_graph, NEEDS_NOTHING)
{
    weir_stream stream = test_stream(0, 0);
    const weir_graph bad[] = {empty_graph(stream), (weir_graph)stream, (weir_graph)&stream, NULL};

    ASSERT_OK(weir_graph_destroy(bad[0]));
    ASSERT_OK(weir_graph_destroy(NULL));
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        ASSERT_REFUSED(WEIR_ERR_INVALID_HANDLE, weir_graph_launch, bad[i], stream);
        ASSERT_REFUSED(WEIR_ERR_INVALID_HANDLE, weir_graph_write_dot, bad[i], "/dev/null");
        ASSERT_OK(weir_graph_begin(stream));
        ASSERT_REFUSED(WEIR_ERR_INVALID_HANDLE, weir_graph_update, stream, bad[i]);
        ASSERT_OK(weir_graph_end(stream, NULL));
        if (bad[i])
            ASSERT_REFUSED(WEIR_ERR_INVALID_HANDLE, weir_graph_destroy, bad[i]);
    }
    ASSERT_REFUSED(WEIR_ERR_INVALID_HANDLE, weir_graph_begin, (weir_stream)empty_graph(stream));
}

TEST(graph_refusal, a_launch_after_its_memory_was_freed_even_if_the_address_is_reused,
     NEEDS_UNCHECKED)
{
    struct stage stage = stage_open();

    for (int variant = 0; variant < 4; variant++) {
        const bool pooled = variant & 1;
        void *memory = test_alloc(0, WEIR_MEMORY_DEVICE, STAGE_BYTES);
        void *unrelated = memory;

        if (pooled)
            ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, STAGE_BYTES, stage.stream, &memory));
        else
            unrelated = test_alloc(0, WEIR_MEMORY_DEVICE, STAGE_BYTES);
        ASSERT_OK(weir_graph_begin(stage.stream));
        ASSERT_OK(weir_memset_async(variant & 2 ? memory : stage.spare, 7, KIB, stage.stream));
        ASSERT_OK(
            weir_memcpy_async(stage.device, variant & 2 ? stage.spare : memory, KIB, stage.stream));

        weir_graph graph = graph_end(stage.stream);
        ASSERT_OK(weir_free(unrelated));
        graph_run(graph, stage.stream);
        ASSERT_OK(pooled ? weir_free_async(memory, stage.stream) : weir_free(memory));
        INVALID(weir_graph_launch, graph, stage.stream);
        ASSERT_OK(pooled ? weir_malloc_async(WEIR_MEMORY_DEVICE, STAGE_BYTES, stage.stream, &memory)
                         : weir_malloc(0, WEIR_MEMORY_DEVICE, STAGE_BYTES, &memory));
        INVALID(weir_graph_launch, graph, stage.stream);

        ASSERT_OK(weir_graph_begin(stage.stream));
        ASSERT_OK(weir_memset_async(memory, 8, KIB, stage.stream));
        ASSERT_OK(weir_graph_update(stage.stream, graph));
        graph_run(graph, stage.stream);
        ASSERT_BYTES(memory, 8, KIB);
    }
}

TEST(graph_refusal, a_launch_after_its_module_was_unloaded, NEEDS_KERNELS)
{
    struct stage stage = stage_open();
    weir_module module = mix_module();

    ASSERT_OK(weir_graph_begin(stage.stream));
    mix_launch(kernel_of(module, "mix"), stage.device, stage.spare, STAGE_BYTES, 7, stage.stream);

    weir_graph graph = graph_end(stage.stream);
    ASSERT_OK(weir_graph_launch(graph, stage.stream));
    ASSERT_OK(weir_module_unload(module));
    ASSERT_REFUSED(WEIR_ERR_INVALID_HANDLE, weir_graph_launch, graph, stage.stream);
    ASSERT_OK(weir_stream_sync(stage.stream));
    ASSERT_BYTES(stage.device, 7, STAGE_BYTES);
    ASSERT_OK(weir_graph_destroy(graph));
}

static void intrude(void *data)
{
    const struct stage *stage = data;

    NOT_PERMITTED(weir_stream_destroy, stage->stream);
    ASSERT_OK(weir_stream_sync(stage->stream));
    ASSERT_BYTES(stage->spare, 5, STAGE_BYTES);
    ASSERT(test_stream_done(stage->stream) && test_event_done(stage->event));
    ASSERT_OK(weir_event_sync(stage->event));

    struct stage own = stage_open();
    char pageable[STAGE_BYTES] = {0};
    void *block;

    ASSERT_OK(weir_stream_wait_event(own.stream, stage->event));
    ASSERT(!is_recording(own.stream));
    ASSERT_OK(weir_upload_async(pageable, sizeof(pageable), own.stream, &block));
    ASSERT_OK(weir_memcpy_async(pageable, block, sizeof(pageable), own.stream));
    ASSERT_OK(weir_free_async(block, own.stream));
    stage_send(&own, 9, NULL);
    ASSERT_OK(weir_thread_sync(0));
    ASSERT_OK(weir_device_sync(0));
    ASSERT_BYTES(own.pinned, 9, STAGE_BYTES);
    ASSERT_OK(weir_pool_trim(0, WEIR_MEMORY_DEVICE, 0));
    ASSERT_OK(weir_free(own.device));
    ASSERT_OK(weir_free(own.pinned));
    ASSERT_OK(weir_stream_destroy(own.stream));
}

TEST(graph_refusal, other_threads_neither_fail_nor_spoil_a_recording, NEEDS_HOLDS)
{
    for (int variant = 0; variant < 3; variant++) {
        struct stage stage = stage_open();
        struct test_delayed_release release;
        struct test_hold hold;
        void *block;

        if (variant == 1)
            stage.stream = test_stream(0, 0);
        if (variant == 2)
            native_of(stage.stream);
        ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, KIB, stage.stream, &block));
        test_hold(&hold, stage.stream);
        ASSERT_OK(weir_memset_async(stage.spare, 5, STAGE_BYTES, stage.stream));
        ASSERT_OK(weir_free_async(block, stage.stream));
        ASSERT_OK(weir_event_record(stage.event, stage.stream));
        test_release_soon(&release, &hold);

        ASSERT_OK(weir_graph_begin(stage.stream));
        stage_send(&stage, 7, stage.stream);
        test_on_thread(intrude, &stage);
        ASSERT(test_released_by_now(&release));
        stage_expect_recorded(&stage, 7);
    }
}
