/* What the checker and the picture show of a graph (R13). */
#include "check_support.h"
#include "graph_support.h"

static int first_line, second_line;

static void race_inside(struct scene *s)
{
    ASSERT_OK(weir_graph_begin(s->a));
    ASSERT_OK(weir_stream_wait_stream(s->b, s->a));
    first_line = __LINE__ + 1;
    ASSERT_OK(weir_memset_async(s->device, 1, SCENE_BYTES, s->a));
    if (s->mended)
        ASSERT_OK(weir_stream_wait_stream(s->b, s->a));
    second_line = __LINE__ + 1;
    ASSERT_OK(weir_check_access(s->device, 8, WEIR_READ, s->b));
    ASSERT_OK(weir_stream_wait_stream(s->a, s->b));

    weir_graph graph = graph_end(s->a);
    for (int round = 0; round < 10; round++)
        ASSERT_OK(weir_graph_launch(graph, round % 2 ? s->a : s->b));
}

TEST(graph_watch, a_race_inside_is_reported_once_with_the_sites_that_recorded_it, NEEDS_UNCHECKED)
{
    const char *report = scenario_both(race_inside, "weir_memset_async writes");

    ASSERT_CONTAINS(report, "weir_check_access reads");
    if (strstr(report, "weir-test+0x") != NULL)
        test_skip("no libdw or no debug information, so sites are module and offset");
    ASSERT_CONTAINS(report, test_format("graph_watch.c:%d\n", first_line));
    ASSERT_CONTAINS(report, test_format("graph_watch.c:%d\n", second_line));
}

static void race_with_a_replay(struct scene *s)
{
    ASSERT_OK(weir_graph_begin(s->a));
    ASSERT_OK(weir_memcpy_async(s->pinned, s->device, SCENE_BYTES, s->a));

    weir_graph graph = graph_end(s->a);
    ASSERT_OK(weir_check_host_access(s->pinned, 8, WEIR_WRITE));
    ASSERT_OK(weir_graph_launch(graph, s->b));
    ASSERT_OK(weir_stream_sync(s->mended ? s->b : s->a));
    ASSERT_OK(weir_check_host_access(s->pinned, 8, WEIR_READ));
}

TEST(graph_watch, a_replay_counts_in_the_stream_that_it_is_launched_into, NEEDS_UNCHECKED)
{
    scenario_both(race_with_a_replay, "weir_memcpy_async writes");
}

static void race_with_a_kernel(struct scene *s)
{
    weir_kernel mix = kernel_of(mix_module(), "mix");

    ASSERT_OK(weir_memset(s->device, 0, SCENE_BYTES));
    ASSERT_OK(weir_memset(s->other_device, 0, SCENE_BYTES));
    ASSERT_OK(weir_graph_begin(s->a));
    mix_launch(mix, s->device, s->other_device, SCENE_BYTES, 1, s->a);
    ASSERT_OK(weir_graph_launch(graph_end(s->a), s->a));
    if (s->mended)
        ASSERT_OK(weir_stream_wait_stream(s->b, s->a));
    ASSERT_OK(weir_check_access(s->device, 8, WEIR_READ, s->b));
}

TEST(graph_watch, a_replayed_host_kernel_is_observed, NEEDS_UNCHECKED | NEEDS_HOST | NEEDS_KERNELS)
{
    scenario_both(race_with_a_kernel, "mix");
}

TEST(graph_watch, launch_blocking_waits_for_replays_and_not_for_recording, NEEDS_NOTHING)
{
    setenv("WEIR_LAUNCH_BLOCKING", "1", 1);

    struct stage stage = stage_open();
    ASSERT_OK(weir_graph_begin(stage.stream));
    stage_send(&stage, 7, stage.stream);
    ASSERT_OK(weir_graph_launch(graph_end(stage.stream), stage.stream));
    ASSERT_EQ(stage.pinned[STAGE_BYTES - 1], 7);
}

TEST(graph_watch, the_picture_has_the_operations_and_their_order, NEEDS_NOTHING)
{
    struct stage stage = stage_open();
    const char *path = test_scratch_path("graph.dot");

    ASSERT_OK(weir_graph_begin(stage.stream));
    stage_send(&stage, 7, stage.stream);

    weir_graph graph = graph_end(stage.stream);
    ASSERT_OK(weir_graph_write_dot(graph, path));

    const char *picture = test_read_file(path, NULL);
    ASSERT_CONTAINS(picture, "digraph");
    ASSERT_CONTAINS(picture, "n1 [label=\"weir_memset_async");
    ASSERT_CONTAINS(picture, "n2 [label=\"weir_memcpy_async");
    ASSERT_CONTAINS(picture, "n1 -> n2;");

    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_graph_write_dot, graph, NULL);
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_graph_write_dot, graph,
                   test_scratch_path("no/folder.dot"));
    ASSERT_MESSAGE("no/folder.dot");
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_graph_write_dot, graph, "/dev/full");
}
