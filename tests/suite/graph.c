/* Recording, replaying and updating graphs (R13). */
#include "graph_support.h"

#include <stdatomic.h>

#include "tests/support/relay.h"

static weir_graph sending(const struct stage *stage, int value)
{
    ASSERT_OK(weir_graph_begin(stage->stream));
    stage_send(stage, value, stage->stream);
    return graph_end(stage->stream);
}

TEST(graph, nothing_runs_until_the_launch_and_all_of_it_at_each, NEEDS_NOTHING)
{
    struct stage stage = stage_open();
    atomic_int calls = 0;

    ASSERT(!is_recording(stage.stream) && !is_recording(NULL));
    ASSERT_OK(weir_graph_begin(stage.stream));
    ASSERT(is_recording(stage.stream) && !is_recording(stage.other));
    stage_send(&stage, 7, stage.stream);
    ASSERT_OK(weir_stream_callback(stage.stream, test_count, &calls));

    weir_graph graph = graph_end(stage.stream);
    ASSERT(!is_recording(stage.stream));
    ASSERT_OK(weir_device_sync(0));
    ASSERT_BYTES(stage.device, 0, STAGE_BYTES);
    ASSERT_EQ(calls, 0);

    const weir_stream targets[] = {stage.stream, stage.other, test_stream(0, 0), NULL};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        memset(stage.pinned, 0, STAGE_BYTES);
        graph_run(graph, targets[i]);
        ASSERT_BYTES(stage.pinned, 7, STAGE_BYTES);
        ASSERT_EQ(calls, i + 1);
    }
}

TEST(graph, every_stream_that_weir_made_can_record, NEEDS_NOTHING)
{
    struct stage stage = stage_open();
    weir_stream streams[6] = {test_stream(0, 0),
                              test_stream(0, WEIR_STREAM_EXCLUSIVE | WEIR_STREAM_HIGH_PRIORITY)};

    ASSERT_OK(weir_stream_per_thread(0, &streams[2]));
    ASSERT_OK(weir_stream_transfer(WEIR_HOST, 0, &streams[3]));
    ASSERT_OK(weir_queue_get(0, 1, &streams[4]));
    ASSERT_OK(weir_stream_wrap(0, native_of(stage.other), 0, &streams[5]));
    for (int i = 0; i < (int)COUNT_OF(streams); i++) {
        stage.stream = streams[i];
        ASSERT_OK(weir_graph_begin(stage.stream));
        stage_send(&stage, i + 1, stage.stream);
        stage_expect_recorded(&stage, i + 1);
    }
}

TEST(graph, a_discarded_recording_leaves_nothing, NEEDS_NOTHING)
{
    struct stage stage = stage_open();
    void *block;

    ASSERT_OK(weir_graph_begin(stage.stream));
    ASSERT_OK(weir_stream_wait_stream(stage.other, stage.stream));
    stage_send(&stage, 7, stage.other);
    ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, KIB, stage.stream, &block));
    ASSERT_OK(weir_graph_end(stage.stream, NULL));
    ASSERT(!is_recording(stage.stream) && !is_recording(stage.other));
    ASSERT_OK(weir_device_sync(0));
    ASSERT_BYTES(stage.device, 0, STAGE_BYTES);
    ASSERT_EQ(test_pool_stat(0, WEIR_MEMORY_DEVICE, WEIR_POOL_USED_BYTES), 0);
    stage_send(&stage, 8, stage.other);
    ASSERT_OK(weir_stream_sync(stage.other));
    ASSERT_BYTES(stage.pinned, 8, STAGE_BYTES);
}

TEST(graph, pageable_sources_are_read_once_and_other_memory_each_time, NEEDS_NOTHING)
{
    const size_t sizes[] = {1, 3000, 100 * KIB, 9 * MIB};
    weir_stream stream = test_stream(0, 0);

    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const size_t size = sizes[i];
        char *pageable = test_alloc(0, WEIR_MEMORY_PAGEABLE, size);
        char *pinned = test_alloc(0, WEIR_MEMORY_PINNED, size);
        char *device = test_alloc(0, WEIR_MEMORY_DEVICE, 2 * size);

        ASSERT_OK(weir_graph_begin(stream));
        ASSERT_OK(weir_memcpy_async(device, memset(pageable, 1, size), size, stream));
        ASSERT_OK(weir_memcpy_async(device + size, pinned, size, stream));

        weir_graph graph = graph_end(stream);
        for (int value = 2; value < 4; value++) {
            /* This upload would reuse any staging that the graph does not own. */
            ASSERT_OK(weir_memcpy(device, memset(pageable, 9, size), size));
            memset(pinned, value, size);
            graph_run(graph, stream);
            ASSERT_BYTES(device, 1, size);
            ASSERT_BYTES(device + size, value, size);
        }
        ASSERT_OK(weir_graph_destroy(graph));
        test_free(pageable);
    }
}

TEST(graph, its_pool_blocks_go_to_nobody_else_until_it_is_destroyed, NEEDS_NOTHING)
{
    struct stage stage = stage_open();
    void *recorded, *live;

    for (int pinned = 0; pinned < 2; pinned++) {
        const weir_memory kind = pinned ? WEIR_MEMORY_PINNED : WEIR_MEMORY_DEVICE;

        ASSERT_OK(weir_graph_begin(stage.stream));
        ASSERT_OK(weir_malloc_async(kind, STAGE_BYTES, stage.stream, &recorded));
        ASSERT_OK(weir_memset_async(recorded, 7 + pinned, STAGE_BYTES, stage.stream));
        ASSERT_OK(weir_memcpy_async(stage.device, recorded, STAGE_BYTES, stage.stream));
        ASSERT_OK(weir_free_async(recorded, stage.stream));

        weir_graph graph = graph_end(stage.stream);
        ASSERT_OK(weir_pool_trim(0, kind, 0));
        ASSERT_OK(weir_malloc_async(kind, STAGE_BYTES, stage.stream, &live));
        ASSERT_OK(weir_memset_async(live, 1, STAGE_BYTES, stage.stream));
        graph_run(graph, stage.stream);
        ASSERT_BYTES(stage.device, 7 + pinned, STAGE_BYTES);
        ASSERT_BYTES(live, 1, STAGE_BYTES);

        ASSERT_OK(weir_free(live));
        ASSERT_OK(weir_graph_destroy(graph));
        ASSERT_OK(weir_device_sync(0));
        ASSERT_OK(weir_pool_trim(0, kind, 0));
        ASSERT_EQ(test_pool_stat(0, kind, WEIR_POOL_USED_BYTES), 0);
        ASSERT_EQ(test_pool_stat(0, kind, WEIR_POOL_RESERVED_BYTES), 0);
    }
}

TEST(graph, a_launch_takes_its_place_in_the_stream, NEEDS_HOLDS)
{
    struct stage stage = stage_open();
    weir_stream blocking = test_stream(0, 0);
    struct relay relay;

    relay_init(&relay, 0);
    ASSERT_OK(weir_graph_begin(stage.stream));
    relay_read(&relay, stage.stream);

    weir_graph graph = graph_end(stage.stream);
    const weir_stream pairs[][2] = {{stage.other, stage.other}, {blocking, NULL}, {NULL, blocking}};
    graph_run(graph, stage.stream);
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        relay_write(&relay, pairs[i][0]);
        ASSERT_OK(weir_graph_launch(graph, pairs[i][1]));
        relay_pause();
        ASSERT(!test_stream_done(pairs[i][1]) && relay.seen[0] != relay.value);
        relay_finish(&relay);
        ASSERT_BYTES(relay.seen, relay.value, RELAY_BYTES);
    }
}

TEST(graph, its_launches_run_in_turn_even_if_it_is_empty, NEEDS_HOLDS)
{
    struct stage stage = stage_open();
    weir_graph graphs[2] = {sending(&stage, 7)};
    struct relay relay;

    relay_init(&relay, 0);
    ASSERT_OK(weir_graph_begin(stage.stream));
    graphs[1] = graph_end(stage.stream);
    for (size_t i = 0; i < COUNT_OF(graphs); i++) {
        graph_run(graphs[i], stage.other);
        relay_write(&relay, stage.stream);
        ASSERT_OK(weir_graph_launch(graphs[i], stage.stream));
        ASSERT_OK(weir_graph_launch(graphs[i], stage.other));
        relay_expect_ordered(&relay, stage.other);
    }
}

static void record_step(const struct stage *stage, size_t step, atomic_int *calls)
{
    unsigned char value = (unsigned char)(step + 1);
    void *block;

    ASSERT_OK(weir_graph_begin(stage->stream));
    ASSERT_OK(weir_upload_async(&value, 1, stage->stream, &block));
    ASSERT_OK(weir_memcpy_async(stage->pinned + step, block, 1, stage->stream));
    ASSERT_OK(weir_free_async(block, stage->stream));
    if (calls)
        ASSERT_OK(weir_stream_callback(stage->stream, test_count, calls + step));
}

TEST(graph, an_update_or_a_destroy_leaves_launches_in_flight_alone, NEEDS_HOLDS)
{
    enum { STEPS = 6 };
    struct stage stage = stage_open();
    atomic_int calls[STEPS] = {0};
    struct test_hold hold;

    for (int with_callback = 0; with_callback < 2; with_callback++) {
        record_step(&stage, 0, with_callback ? calls : NULL);

        weir_graph graph = graph_end(stage.stream);
        memset(stage.pinned, 0, STEPS);
        test_hold(&hold, stage.stream);
        ASSERT_OK(weir_graph_launch(graph, stage.stream));
        for (size_t step = 1; step < STEPS; step++) {
            record_step(&stage, step, with_callback ? calls : NULL);
            ASSERT_OK(weir_graph_update(stage.stream, graph));
            ASSERT_OK(weir_graph_launch(graph, stage.stream));
        }
        ASSERT_OK(weir_graph_destroy(graph));
        test_release(&hold);
        ASSERT_OK(weir_stream_sync(stage.stream));
        for (size_t step = 0; step < STEPS; step++) {
            ASSERT_EQ(stage.pinned[step], step + 1);
            ASSERT_EQ(calls[step], with_callback);
        }
    }
}

TEST(graph, a_time_loop_swaps_its_arrays_by_updates, NEEDS_KERNELS)
{
    struct stage stage = stage_open();
    weir_kernel mix = kernel_of(mix_module(), "mix");
    unsigned char *arrays[] = {stage.device, stage.spare};
    unsigned char want[2] = {0, 0};
    weir_graph graph = sending(&stage, 0);

    for (unsigned step = 0; step < 20; step++) {
        const unsigned next = step % 2;

        ASSERT_OK(weir_graph_begin(stage.stream));
        mix_launch(mix, arrays[next], arrays[!next], STAGE_BYTES, step, stage.stream);
        ASSERT_OK(weir_graph_update(stage.stream, graph));
        ASSERT_OK(weir_graph_launch(graph, stage.stream));
        want[next] = (unsigned char)(3U * want[next] + want[!next] + step);
    }
    ASSERT_OK(weir_stream_sync(stage.stream));
    ASSERT_BYTES(arrays[0], want[0], STAGE_BYTES);
    ASSERT_BYTES(arrays[1], want[1], STAGE_BYTES);
}

TEST(graph, it_outlives_the_streams_and_events_that_recorded_it, NEEDS_NOTHING)
{
    struct stage stage = stage_open();

    ASSERT_OK(weir_graph_begin(stage.stream));
    ASSERT_OK(weir_event_record(stage.event, stage.stream));
    ASSERT_OK(weir_stream_wait_event(stage.other, stage.event));
    ASSERT_OK(weir_event_destroy(stage.event));
    ASSERT(is_recording(stage.other));
    stage_send(&stage, 7, stage.other);
    ASSERT_OK(weir_stream_wait_stream(stage.stream, stage.other));

    weir_graph graph = graph_end(stage.stream);
    ASSERT_OK(weir_stream_destroy(stage.stream));
    ASSERT_OK(weir_stream_destroy(stage.other));
    graph_run(graph, NULL);
    ASSERT_BYTES(stage.pinned, 7, STAGE_BYTES);

    weir_stream brief = test_stream(0, 0);
    ASSERT_OK(weir_graph_launch(graph, brief));
    ASSERT_OK(weir_stream_destroy_async(brief));
    graph_run(graph, NULL);
}

TEST(graph, an_event_recorded_in_it_orders_only_that_recording, NEEDS_NOTHING)
{
    struct stage stage = stage_open();

    ASSERT_OK(weir_graph_begin(stage.stream));
    ASSERT_OK(weir_event_record(stage.event, stage.stream));
    ASSERT_OK(weir_graph_destroy(graph_end(stage.stream)));

    ASSERT_OK(weir_graph_begin(stage.stream));
    ASSERT_OK(weir_stream_wait_event(stage.other, stage.event));
    ASSERT(!is_recording(stage.other));
    ASSERT_OK(weir_graph_end(stage.stream, NULL));
    ASSERT(test_event_done(stage.event));
    ASSERT_OK(weir_event_sync(stage.event));
}

TEST(graph, a_prefetch_is_accepted, NEEDS_MANAGED)
{
    struct stage stage = stage_open();

    stage.device = test_alloc(0, WEIR_MEMORY_MANAGED, STAGE_BYTES);
    ASSERT_OK(weir_graph_begin(stage.stream));
    ASSERT_OK(weir_prefetch_async(stage.device, STAGE_BYTES, 0, stage.stream));
    stage_send(&stage, 7, stage.stream);
    stage_expect_recorded(&stage, 7);
}

TEST(graph, it_holds_copies_between_devices, NEEDS_TWO_DEVICES)
{
    struct stage stage = stage_open();
    char *far = test_alloc(1, WEIR_MEMORY_DEVICE, STAGE_BYTES);

    ASSERT_OK(weir_graph_begin(stage.stream));
    ASSERT_OK(weir_memset_async(far, 7, STAGE_BYTES, stage.stream));
    ASSERT_OK(weir_memcpy2d_async(stage.device, 64, far, 32, 32, 64, stage.stream));
    ASSERT_OK(weir_memcpy2d_async(stage.device + 32, 64, far, 64, 32, 64, stage.stream));
    ASSERT_OK(weir_memcpy_async(far, stage.device, STAGE_BYTES, stage.stream));
    ASSERT_OK(weir_memcpy_async(stage.pinned, far, STAGE_BYTES, stage.stream));
    ASSERT_OK(weir_device_set(1));
    stage_expect_recorded(&stage, 7);
}

static void record_and_launch(int index, void *shared)
{
    struct stage stage = stage_open();
    weir_graph graph = sending(&stage, 0);

    if (index % 2 == 1)
        native_of(stage.stream);
    for (int value = 1; value <= test_scaled(20); value++) {
        ASSERT_OK(weir_graph_begin(stage.stream));
        stage_send(&stage, value, stage.stream);
        ASSERT_OK(weir_graph_update(stage.stream, graph));
        ASSERT_OK(weir_graph_launch(shared, stage.stream));
        graph_run(graph, stage.stream);
        ASSERT_BYTES(stage.pinned, value, STAGE_BYTES);
    }
    ASSERT_OK(weir_free(stage.device));
    ASSERT_OK(weir_graph_destroy(graph));
}

static void count_unguarded(void *counter)
{
    ++*(int *)counter;
}

TEST(graph, threads_record_at_once_and_share_a_graph, NEEDS_NOTHING)
{
    weir_stream stream = test_stream(0, 0);
    int launches = 0;

    ASSERT_OK(weir_graph_begin(stream));
    ASSERT_OK(weir_stream_callback(stream, count_unguarded, &launches));
    test_on_threads(4, record_and_launch, graph_end(stream));
    ASSERT_EQ(launches, 4 * test_scaled(20));
}

TEST(graph, shutdown_ends_graphs_and_recordings, NEEDS_NOTHING)
{
    struct stage stage = stage_open();
    weir_graph graph = sending(&stage, 7);

    ASSERT_OK(weir_graph_launch(graph, stage.other));
    native_of(stage.stream);
    record_step(&stage, 0, NULL);
    ASSERT_OK(weir_shutdown());
    ASSERT_REFUSED(WEIR_ERR_INVALID_HANDLE, weir_graph_launch, graph, NULL);

    stage = stage_open();
    graph_run(sending(&stage, 8), NULL);
    ASSERT_BYTES(stage.pinned, 8, STAGE_BYTES);
}

static size_t bytes_in_use(void)
{
    return test_heap_bytes() + test_pool_stat(0, WEIR_MEMORY_DEVICE, WEIR_POOL_RESERVED_BYTES) +
           test_pool_stat(0, WEIR_MEMORY_PINNED, WEIR_POOL_RESERVED_BYTES);
}

/* Only an event is ever waited for, and the stream is never found idle. */
static void repeat(const struct stage *stage, weir_graph graph, int count, bool update)
{
    for (int i = 0; i < count; i++) {
        if (update) {
            record_step(stage, (size_t)i % 100, NULL);
            ASSERT_OK(weir_graph_update(stage->stream, graph));
        }
        ASSERT_OK(weir_graph_launch(graph, stage->stream));
        if (i % 50 == 0) {
            ASSERT_OK(weir_event_sync(stage->event));
            ASSERT_OK(weir_event_record(stage->event, stage->stream));
        }
    }
}

TEST(graph, memory_stays_flat_over_launches_and_updates,
     NEEDS_PLAIN_HEAP | NEEDS_UNCHECKED | NEEDS_HEAVY)
{
    struct stage stage = stage_open();
    weir_graph graph = sending(&stage, 7);

    repeat(&stage, graph, test_scaled(2000), true);

    size_t before = bytes_in_use();
    repeat(&stage, graph, test_scaled(100000), false);
    repeat(&stage, graph, test_scaled(10000), true);

    size_t after = bytes_in_use();
    ASSERT_MSG(after < before + MIB, "%zu bytes grew to %zu", before, after);
}
