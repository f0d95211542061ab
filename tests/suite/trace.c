/* WEIR_TRACE's file, as Python's JSON parser reads it. Each program runs in a child, whose exit
 * completes the file. */
#include "tests/support/harness.h"

#include <locale.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

struct times {
    uint64_t start, end;
};

static const char *events_in(const char *path)
{
    const char *script = test_source_path("tests/suite/trace_events.py");
    struct test_child parser = test_run_program((const char *[]){"python3", script, path, NULL});

    if (parser.exit_code == 127)
        test_skip("no python3");
    ASSERT_MSG(parser.exit_code == 0, "%.1000s", parser.output);
    return parser.output;
}

static const char *trace_of(void (*program)(void *data))
{
    const char *path = test_scratch_path("trace.json");

    setenv("WEIR_TRACE", path, 1);

    struct test_child child = test_in_child(program, NULL);
    ASSERT_MSG(child.exit_code == 0, "%s", child.output);
    return events_in(path);
}

static struct times times_of(const char *events, const char *track_and_name)
{
    const char *prefix = test_format("slice|%s|", track_and_name);
    struct times times;
    char *rest;

    ASSERT_CONTAINS(events, prefix);
    times.start = strtoull(strstr(events, prefix) + strlen(prefix), &rest, 10);
    times.end = strtoull(rest + 1, NULL, 10);
    return times;
}

static size_t count_of(const char *text, const char *part)
{
    size_t count = 0, length = strlen(part);

    for (; *text != '\0'; text++)
        count += *text == *part && strncmp(text, part, length) == 0;
    return count;
}

static weir_stream named_stream(const char *name)
{
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);

    ASSERT_OK(weir_stream_set_name(stream, name));
    return stream;
}

static void dawdle(void *unused)
{
    (void)unused;
    weir_range_push("in a callback");
    test_sleep_ms(30);
    weir_range_pop();
}

static void pipeline(void *unused)
{
    (void)unused;
    prctl(PR_SET_NAME, "main");

    weir_stream in = named_stream("in"), out = named_stream("out"), last = named_stream("last");
    char *device = test_alloc(0, WEIR_MEMORY_DEVICE, 4096);
    char *pinned = test_alloc(0, WEIR_MEMORY_PINNED, 4096);
    weir_copy items[] = {{pinned, device, 100}, {pinned + 200, device + 200, 50}};
    weir_event uploaded = test_event(0);

    ASSERT_OK(weir_stream_callback(in, dawdle, NULL));
    ASSERT_OK(weir_memcpy_async(device, pinned, 4096, in));
    ASSERT_OK(weir_event_record(uploaded, in));
    ASSERT_OK(weir_stream_wait_event(out, uploaded));
    ASSERT_OK(weir_event_destroy(uploaded));
    ASSERT_OK(weir_memcpy_batch_async(items, 2, out));
    ASSERT_OK(weir_stream_wait_stream(last, out));
    ASSERT_OK(weir_memset_async(device, 0, 77, last));
    ASSERT_OK(weir_stream_sync(last));
}

TEST(trace, shows_work_on_its_stream_with_arrows_for_waits, NEEDS_NOTHING)
{
    const char *events = trace_of(pipeline);

    ASSERT_CONTAINS(events, "call=weir_memcpy_async,bytes=4096,route=");
    ASSERT_CONTAINS(events, "call=weir_memcpy_batch_async,bytes=150,items=2,");
    ASSERT_CONTAINS(events, "slice|last|fill|");
    ASSERT_CONTAINS(events, "slice|main|weir_malloc|");
    ASSERT_CONTAINS(events, "slice|main|weir_stream_sync|");
    ASSERT_CONTAINS(events, "|in a callback|");
    ASSERT_CONTAINS(events, "arrow|in|record|out|wait\n");
    ASSERT_CONTAINS(events, "arrow|out|copy|last|wait\n");
    ASSERT(strstr(events, "timed=False") == NULL);
    if (test_machine.is_double)
        return;

    struct times callback = times_of(events, "in|callback");
    ASSERT(callback.end - callback.start >= 25000000);
    ASSERT(times_of(events, "in|copy").start >= callback.end);
    ASSERT(times_of(events, "out|copy").end >= times_of(events, "in|copy").end);
    ASSERT(times_of(events, "in|copy").start >= times_of(events, "main|weir_memcpy_async").start);
}

static void replay_thrice(void *unused)
{
    (void)unused;
    prctl(PR_SET_NAME, "main");

    weir_stream recorder = named_stream("recorder"), player = named_stream("player");
    char *device = test_alloc(0, WEIR_MEMORY_DEVICE, 4096);
    weir_graph graph;

    ASSERT_OK(weir_graph_begin(recorder));
    ASSERT_OK(weir_memset_async(device, 0, 77, recorder));
    ASSERT_OK(weir_graph_end(recorder, &graph));
    for (int i = 0; i < 3; i++)
        ASSERT_OK(weir_graph_launch(graph, player));
    ASSERT_OK(weir_stream_sync(player));
}

TEST(trace, shows_a_graphs_work_at_each_launch_and_not_when_recorded, NEEDS_NOTHING)
{
    const char *events = trace_of(replay_thrice);

    ASSERT_EQ(count_of(events, "slice|player|fill|"), 3);
    ASSERT_EQ(count_of(events, "slice|main|weir_memset_async|"), 3);
    ASSERT_EQ(count_of(events, "slice|recorder|"), 0);
}

/* Each call in `other` polls for the timestamps that `own` has left. */
static void work_beside(weir_stream other, char *device)
{
    for (int i = 0; i < 4; i++)
        ASSERT_OK(weir_memset_async(device + KIB, 0, 8, other));
    ASSERT_OK(weir_stream_sync(other));
}

static void capture_after_work(void *unused)
{
    (void)unused;

    const struct vendor *vendor = test_vendor();
    weir_stream own = named_stream("own"), side = named_stream("side"), other = named_stream("o");
    char *device = test_alloc(0, WEIR_MEMORY_DEVICE, 2 * KIB);
    void *native, *captured;
    weir_graph graph;

    ASSERT_OK(weir_stream_native(own, &native));
    ASSERT_OK(weir_memset_async(device, 0, 77, own));
    ASSERT_VENDOR_OK(vendor->capture_begin(native));
    work_beside(other, device);
    ASSERT_VENDOR_OK(vendor->capture_end(native, &captured));
    ASSERT_VENDOR_OK(vendor->graph_destroy(captured));

    ASSERT_OK(weir_memset_async(device, 0, 77, own));
    ASSERT_OK(weir_graph_begin(own));
    ASSERT_VENDOR_OK(vendor->set(device, 1, 8, native));
    work_beside(other, device);
    ASSERT_OK(weir_stream_wait_stream(side, own));
    ASSERT_OK(weir_memset_async(device, 0, 33, side));
    ASSERT_OK(weir_stream_wait_stream(own, side));
    ASSERT_OK(weir_graph_end(own, &graph));
    for (int i = 0; i < 3; i++)
        ASSERT_OK(weir_graph_launch(graph, own));
    ASSERT_OK(weir_device_sync(0));
}

TEST(trace, spoils_no_capture_and_shows_other_codes_work_in_a_graph, NEEDS_VENDOR)
{
    const char *events = trace_of(capture_after_work);

    ASSERT_EQ(count_of(events, "slice|own|fill|"), 2);
    ASSERT_EQ(count_of(events, "slice|own|other code's work|"), 3);
    ASSERT_EQ(count_of(events, "slice|side (graph)|fill|"), 3);
    ASSERT_EQ(count_of(events, "|weir_stream_wait_stream|"), 0);
    ASSERT(strstr(events, "timed=False") == NULL);
}

static void launch(void *unused)
{
    weir_kernel kernel = test_kernel(0, "extern \"C\" __global__ void idle() {}", "idle");
    weir_dim3 one = {1, 1, 1};

    (void)unused;
    ASSERT_OK(weir_launch(kernel, one, one, 0, NULL, NULL));
}

TEST(trace, a_kernel_goes_by_its_name_even_if_nobody_waits_for_it, NEEDS_KERNELS)
{
    const char *events = trace_of(launch);

    ASSERT_CONTAINS(events, "slice|null stream of device 0|idle|");
    ASSERT(strstr(events, "timed=False") == NULL);
}

static void odd_names(void *unused)
{
    static char every_byte[256], huge[100000];

    (void)unused;
    setlocale(LC_ALL, "de_DE.UTF-8"); /* where it is installed, numbers get a comma */
    for (int i = 1; i < 256; i++)
        every_byte[i - 1] = (char)i;
    prctl(PR_SET_NAME, "\"\xe2\x82");
    ASSERT_OK(weir_stream_callback(named_stream("\"}]},\n%s\\ caf\xc3\xa9\xff"), free, NULL));
    weir_range_push(every_byte);
    weir_range_push(memset(huge, '\n', sizeof(huge) - 1));
    weir_range_push(NULL);
    for (int i = 0; i < 5; i++)
        weir_range_pop();
}

TEST(trace, names_stay_text, NEEDS_NOTHING)
{
    const char *events = trace_of(odd_names);

    ASSERT_CONTAINS(events, "slice|\\\"}]},\\n%s\\\\ caf\\u00e9\\ufffd|callback|");
    ASSERT_CONTAINS(events, "slice|\\\"\\ufffd\\ufffd|\\u0001\\u0002");
    ASSERT_CONTAINS(events, "\\n\\n...|");
}

static void worker_range(void *unused)
{
    (void)unused;
    prctl(PR_SET_NAME, "worker");
    weir_range_push("aside");
    weir_range_pop();
}

static void pop_at_exit(void)
{
    weir_range_pop();
}

static void two_lives(void *unused)
{
    (void)unused;
    prctl(PR_SET_NAME, "main");
    ASSERT_EQ(atexit(pop_at_exit), 0);
    weir_range_push("whole run");
    for (int life = 0; life < 2; life++) {
        weir_range_push("life");
        ASSERT_OK(weir_stream_callback(named_stream(life ? "second" : "first"), free, NULL));
        weir_range_pop();
        ASSERT_OK(weir_shutdown());
        ASSERT_CONTAINS(test_read_file(getenv("WEIR_TRACE"), NULL), "}\n]}\n");
    }
    test_on_thread(worker_range, NULL);
}

TEST(trace, one_file_spans_the_whole_process, NEEDS_NOTHING)
{
    const char *events = trace_of(two_lives);

    ASSERT_CONTAINS(events, "slice|main|whole run|");
    ASSERT_EQ(count_of(events, "slice|main|life|"), 2);
    ASSERT_CONTAINS(events, "slice|first|callback|");
    ASSERT_CONTAINS(events, "slice|second|callback|");
    ASSERT_CONTAINS(events, "slice|worker|aside|");
}

static void one_range(void *name)
{
    weir_range_push(name);
    weir_range_pop();
}

static void range_and_print_pid(void *name)
{
    one_range(name);
    printf("%d", (int)getpid());
}

TEST(trace, each_process_gets_its_own_file, NEEDS_NOTHING)
{
    const char *folder = test_scratch_path("");

    setenv("WEIR_TRACE", test_format("%s/100%%%%-%%p.json", folder), 1);
    one_range("parent");

    const char *child = test_in_child(range_and_print_pid, "child").output;
    const char *events = events_in(test_format("%s/100%%-%s.json", folder, child));
    ASSERT_CONTAINS(events, "|child|");
    ASSERT(strstr(events, "|parent|") == NULL);
    ASSERT_EQ(access(test_format("%s/100%%-%d.json", folder, (int)getpid()), R_OK), 0);
}

static void fork_midway(void *unused)
{
    (void)unused;
    ASSERT_OK(weir_stream_callback(named_stream("parent"), free, NULL));
    ASSERT_OK(weir_device_sync(0));
    ASSERT_EQ(test_in_child(one_range, "child").exit_code, 0);
}

TEST(trace, a_forked_child_leaves_the_file_alone, NEEDS_NO_INJECTION)
{
    const char *events = trace_of(fork_midway);

    ASSERT_EQ(count_of(events, "slice|parent|callback|"), 1);
    ASSERT(strstr(events, "|child|") == NULL);
}

TEST(trace, an_unwritable_file_fails_the_first_call, NEEDS_NOTHING)
{
    const char *const paths[] = {test_scratch_path("missing/trace.json"), "/dev/full"};
    int count;

    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        setenv("WEIR_TRACE", paths[i], 1);
        one_range("early");
        ASSERT_STATUS(weir_device_count(&count), WEIR_ERR_INVALID_VALUE);
        ASSERT_MESSAGE("WEIR_TRACE");
        ASSERT_MESSAGE(paths[i]);
    }
    setenv("WEIR_TRACE", "off", 1);
    ASSERT_OK(weir_device_count(&count));
    ASSERT(access("off", F_OK) != 0);
}

static void held_and_wrapped(void *unused)
{
    weir_stream held = named_stream("held"), unheld = named_stream("unheld"), wrapper;
    char *device = test_alloc(0, WEIR_MEMORY_DEVICE, 4096), pageable[8];
    struct test_hold hold;
    void *native;

    (void)unused;
    ASSERT_OK(weir_stream_native(unheld, &native));
    ASSERT_OK(weir_stream_wrap(0, native, 0, &wrapper));
    ASSERT_OK(weir_memset_async(device, 0, 4096, held));
    ASSERT_OK(weir_stream_sync(held));
    test_hold(&hold, held);
    for (int i = 0; i < 100; i++)
        ASSERT_OK(weir_memset_async(device, 0, 8, held));
    ASSERT_OK(weir_memcpy_async(pageable, device + 8, 8, unheld));
    ASSERT(test_stream_done(unheld));
    ASSERT_OK(weir_memset_async(device + 8, 0, 8, wrapper));
    ASSERT_OK(weir_stream_destroy(wrapper));
    ASSERT(!test_stream_done(held));
    test_release(&hold);
    ASSERT_OK(weir_stream_destroy(unheld));
    ASSERT_OK(weir_stream_destroy_async(held));
}

TEST(trace, adds_no_wait_and_no_order, NEEDS_HOLDS)
{
    const char *events = trace_of(held_and_wrapped);

    ASSERT_EQ(count_of(events, "slice|held|fill|"), 101);
    ASSERT_EQ(count_of(events, "slice|wrapped stream 3 of device 0|fill|"), 1);
    ASSERT(strstr(events, "timed=False") == NULL);
}

static void fill_often(int index, void *device)
{
    weir_stream stream = named_stream("busy");

    for (int i = 0; i < 500; i++)
        ASSERT_OK(weir_memset_async((char *)device + index, 0, 1, stream));
    ASSERT_OK(weir_stream_destroy(stream));
}

static void many_threads(void *unused)
{
    (void)unused;
    setenv("WEIR_CHECK", "abort", 1);
    test_on_threads(4, fill_often, test_alloc(0, WEIR_MEMORY_DEVICE, 4));
}

TEST(trace, loses_nothing_of_many_threads_beside_the_checker, NEEDS_NOTHING)
{
    ASSERT_EQ(count_of(trace_of(many_threads), "slice|busy|fill|"), 2000);
}

TEST(trace, memory_is_bounded_on_a_long_run, NEEDS_HEAVY | NEEDS_PLAIN_HEAP | NEEDS_FULL_SIZE)
{
    size_t before = 0;

    setenv("WEIR_TRACE", "/dev/null", 1);

    weir_stream a = named_stream("a"), b = named_stream("b");
    weir_event event = test_event(0);
    for (int round = 0; round < 50000; round++) {
        if (round == 5000)
            before = test_heap_bytes();
        weir_range_push("round");
        ASSERT_OK(weir_event_record(event, a));
        ASSERT_OK(weir_stream_wait_event(b, event));
        if (round % 100 == 0)
            ASSERT_OK(weir_stream_sync(b));
        weir_range_pop();
    }
    ASSERT(test_heap_bytes() < before + 256 * KIB);
}

#if defined(WEIR_WITH_CUDA) && __has_include(<nvtx3/nvToolsExt.h>)
static void nested_ranges(void *unused)
{
    (void)unused;
    setenv("NVTX_INJECTION64_PATH", test_build_path("tests/nvtx-listener.so"), 1);
    weir_range_push("outer");
    one_range("inner");
    weir_range_pop();
    weir_range_pop();
}

TEST(trace, ranges_reach_an_nvtx_profiler_without_a_trace, NEEDS_NOTHING)
{
    ck_assert_str_eq(test_in_child(nested_ranges, NULL).output, "outer(inner())");
}

TEST(trace, a_child_forked_after_the_start_calls_no_profiler, NEEDS_NO_INJECTION)
{
    ASSERT_OK(weir_device_sync(0));
    ASSERT(strstr(test_in_child(nested_ranges, NULL).output, "outer") == NULL);
}
#endif
