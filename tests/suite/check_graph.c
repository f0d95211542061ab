/* The checker's view of the memory and the streams that a graph has of its own (R13). */
#include "check_support.h"
#include "graph_support.h"

TEST(check_graph, a_pinned_block_keeps_what_the_host_wrote_while_recording, NEEDS_UNCHECKED)
{
    checker_on();

    struct stage stage = stage_open();
    void *block;

    ASSERT_OK(weir_graph_begin(stage.stream));
    ASSERT_OK(weir_malloc_async(WEIR_MEMORY_PINNED, STAGE_BYTES, stage.stream, &block));
    ASSERT_OK(weir_check_host_access(block, STAGE_BYTES, WEIR_WRITE));
    memset(block, 7, STAGE_BYTES);
    ASSERT_OK(weir_memcpy_async(stage.pinned, block, STAGE_BYTES, stage.stream));
    ASSERT_OK(weir_free_async(block, stage.stream));
    stage_expect_recorded(&stage, 7);
    ASSERT_EQ(weir_check_findings(), 0);
}

static void upload_before_the_download_ends(struct scene *s)
{
    void *block;

    ASSERT_OK(weir_check_access(s->pinned, SCENE_BYTES, WEIR_WRITE, s->b));
    if (s->mended)
        ASSERT_OK(weir_stream_sync(s->b));
    ASSERT_OK(weir_graph_begin(s->a));
    ASSERT_OK(weir_upload_async(s->pinned, SCENE_BYTES, s->a, &block));
    ASSERT_OK(weir_free_async(block, s->a));

    /* A launch reads the graph's own copy. */
    weir_graph graph = graph_end(s->a);
    ASSERT_OK(weir_check_access(s->pinned, SCENE_BYTES, WEIR_WRITE, s->b));
    ASSERT_OK(weir_graph_launch(graph, s->a));
}

TEST(check_graph, a_source_that_is_kept_is_read_when_recorded, NEEDS_UNCHECKED)
{
    scenario_both(upload_before_the_download_ends, "weir_upload_async reads");
}

static void share_a_block(struct scene *s)
{
    void *block;

    ASSERT_OK(weir_graph_begin(s->a));
    ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, SCENE_BYTES, s->a, &block));
    ASSERT_OK(weir_stream_wait_stream(s->b, s->a));
    ASSERT_OK(weir_memset_async(block, 1, SCENE_BYTES, s->b));
    if (s->mended)
        ASSERT_OK(weir_stream_wait_stream(s->a, s->b));
    ASSERT_OK(weir_free_async(block, s->a));
    ASSERT_OK(weir_stream_wait_stream(s->a, s->b));

    weir_graph graph = graph_end(s->a);
    for (int round = 0; round < 10; round++)
        ASSERT_OK(weir_graph_launch(graph, s->a));
}

TEST(check_graph, an_early_free_is_found_once_and_names_the_streams, NEEDS_RACES)
{
    ASSERT_CONTAINS(scenario_both(share_a_block, "early free"), "on stream \"b (graph)\"");
}

static void use_a_block_afterwards(struct scene *s)
{
    void *block;

    ASSERT_OK(weir_graph_begin(s->a));
    ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, SCENE_BYTES, s->a, &block));
    ASSERT_OK(weir_memset_async(block, 1, SCENE_BYTES, s->a));
    ASSERT_OK(weir_free_async(block, s->a));
    ASSERT_OK(weir_graph_launch(graph_end(s->a), s->a));
    ASSERT_OK(weir_memcpy_async(s->pinned, s->mended ? s->device : block, SCENE_BYTES, s->a));
}

TEST(check_graph, a_block_is_freed_after_each_launch, NEEDS_UNCHECKED)
{
    ASSERT_CONTAINS(scenario_both(use_a_block_afterwards, "use after free"), "weir_free_async");
}

static void launch_after_a_free(struct scene *s)
{
    void *memory = test_alloc(0, WEIR_MEMORY_DEVICE, SCENE_BYTES);

    ASSERT_OK(weir_graph_begin(s->a));
    ASSERT_OK(weir_memset_async(memory, 1, SCENE_BYTES, s->a));

    weir_graph graph = graph_end(s->a);
    if (!s->mended)
        ASSERT_OK(weir_free(memory));
    ASSERT_STATUS(weir_graph_launch(graph, s->a), s->mended ? WEIR_OK : WEIR_ERR_INVALID_VALUE);
}

TEST(check_graph, a_launch_that_names_freed_memory_shows_the_free, NEEDS_UNCHECKED)
{
    ASSERT_CONTAINS(scenario_both(launch_after_a_free, "use after free"), "weir_free frees");
}

static void read_a_new_block(struct scene *s)
{
    weir_kernel mix = kernel_of(mix_module(), "mix");
    void *block;

    ASSERT_OK(weir_memset(s->device, 0, SCENE_BYTES));
    ASSERT_OK(weir_graph_begin(s->a));
    for (int use = 0; use < 2; use++) {
        ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, SCENE_BYTES, s->a, &block));
        if (use == 0 || s->mended)
            ASSERT_OK(weir_memset_async(block, 1, SCENE_BYTES, s->a));
        mix_launch(mix, s->device, block, SCENE_BYTES, 1, s->a);
        ASSERT_OK(weir_free_async(block, s->a));
    }
    ASSERT_OK(weir_graph_launch(graph_end(s->a), s->a));
}

TEST(check_graph, a_block_that_is_used_twice_is_new_each_time,
     NEEDS_UNCHECKED | NEEDS_HOST | NEEDS_KERNELS)
{
    setenv("WEIR_CHECK_OPTIONS", "", 1);
    scenario_both(read_a_new_block, "uninitialised memory");
}

TEST(check_graph, updates_that_reuse_blocks_and_staging_raise_no_alarm, NEEDS_UNCHECKED)
{
    checker_on();

    struct stage stage = stage_open();
    unsigned char pageable[STAGE_BYTES];
    weir_graph graph = NULL;
    void *block;

    for (int round = 0; round < 50; round++) {
        memset(pageable, round, sizeof(pageable));
        ASSERT_OK(weir_graph_begin(stage.stream));
        ASSERT_OK(weir_upload_async(pageable, sizeof(pageable), stage.stream, &block));
        ASSERT_OK(weir_memcpy_async(stage.pinned, block, STAGE_BYTES, stage.stream));
        ASSERT_OK(weir_free_async(block, stage.stream));
        ASSERT_OK(graph ? weir_graph_update(stage.stream, graph)
                        : weir_graph_end(stage.stream, &graph));
        ASSERT_OK(weir_graph_launch(graph, round % 2 ? stage.stream : NULL));
        for (size_t i = 0; i < 2; i++) {
            ASSERT_OK(weir_malloc_async(i ? WEIR_MEMORY_PINNED : WEIR_MEMORY_DEVICE, STAGE_BYTES,
                                        stage.other, &block));
            ASSERT_OK(weir_memset_async(block, 0, STAGE_BYTES, stage.other));
            ASSERT_OK(weir_free_async(block, stage.other));
        }
    }
    ASSERT_OK(weir_device_sync(0));
    ASSERT_BYTES(stage.pinned, 49, STAGE_BYTES);
    ASSERT_EQ(weir_check_findings(), 0);
}

static void wait_across_a_recording(struct scene *s)
{
    (void)native_of(s->a);
    ASSERT_OK(weir_check_access(s->device, 8, WEIR_WRITE, s->a));
    ASSERT_OK(weir_event_record(s->event, s->a));
    ASSERT_OK(weir_graph_begin(s->a));
    ASSERT_OK(weir_graph_end(s->a, NULL));
    if (s->mended)
        ASSERT_OK(weir_stream_wait_event(s->b, s->event));
    ASSERT_OK(weir_check_access(s->device, 8, WEIR_READ, s->b));
}

/* On AMD weir waits for the stream as the recording begins, which the program cannot rely on. */
TEST(check_graph, a_recording_neither_gives_order_nor_takes_it, NEEDS_UNCHECKED | NEEDS_VENDOR)
{
    scenario_both(wait_across_a_recording, "race");
}

TEST(check_graph, an_access_in_the_programs_own_capture_does_not_happen_now,
     NEEDS_UNCHECKED | NEEDS_VENDOR)
{
    checker_on();

    struct stage stage = stage_open();
    void *native = native_of(stage.stream), *graph;

    ASSERT_OK(weir_check_access(stage.device, 8, WEIR_WRITE, stage.other));
    ASSERT_VENDOR_OK(test_vendor()->capture_begin(native));
    ASSERT_OK(weir_check_access(stage.device, 8, WEIR_WRITE, stage.stream));
    ASSERT_VENDOR_OK(test_vendor()->capture_end(native, &graph));
    ASSERT_VENDOR_OK(test_vendor()->graph_destroy(graph));
    ASSERT_EQ(weir_check_findings(), 0);
}
