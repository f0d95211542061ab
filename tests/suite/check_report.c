/* What the checker prints, and when. */
#include "check_support.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static char shared[64];
static int first_line, second_line;

static void race_between(weir_stream a, weir_stream b)
{
    first_line = __LINE__ + 1;
    ASSERT_OK(weir_check_access(shared, 8, WEIR_WRITE, a));
    second_line = __LINE__ + 1;
    ASSERT_OK(weir_check_access(shared, 8, WEIR_READ, b));
}

static void race_often(struct scene *s)
{
    for (int round = 0; round < 100; round++)
        race_between(s->a, s->b);
    race_between(s->b, s->a);
}

TEST(check_report, one_report_for_each_pair_of_call_sites, NEEDS_UNCHECKED)
{
    /* The read against the write, and then the write against itself on the other stream. */
    const char *report = scenario_run(race_often, false, 2);

    ASSERT_CONTAINS(report, "first:  weir_check_access writes on stream \"a\"");
    ASSERT_CONTAINS(report, "second: weir_check_access reads on stream \"b\"");
    ASSERT_CONTAINS(report, "make stream \"b\" wait for stream \"a\"");
    scenario_run(race_often, false, 0);
}

TEST(check_report, call_sites_are_given_as_file_and_line, NEEDS_UNCHECKED)
{
    const char *report = scenario_run(race_often, false, 2);

    if (strstr(report, ".c:") == NULL)
        test_skip("no libdw or no debug information, so sites are module and offset");
    ASSERT_CONTAINS(report, test_format("check_report.c:%d\n", first_line));
    ASSERT_CONTAINS(report, test_format("check_report.c:%d\n", second_line));
}

static int caller_lines[2];

static __attribute__((noinline)) void wrapper(char *memory, weir_stream stream)
{
    ASSERT_OK(weir_check_access(memory, 8, WEIR_WRITE, stream));
}

static inline __attribute__((always_inline)) void inlined_wrapper(char *memory, weir_stream stream)
{
    wrapper(memory, stream);
}

/* The stacks differ only beyond the wrapper, and have been seen before when they race. */
static void race_through_wrappers(struct scene *s)
{
    for (volatile int round = 0; round < 3; round++) {
        ASSERT_OK(weir_device_sync(0));
        caller_lines[0] = __LINE__ + 1;
        wrapper(s->device, s->a);
        caller_lines[1] = __LINE__ + 1;
        inlined_wrapper(s->device, round < 2 ? s->a : s->b);
    }
}

TEST(check_report, each_side_has_its_call_stack, NEEDS_UNCHECKED)
{
    const char *report = scenario_run(race_through_wrappers, false, 1);

    if (strstr(report, ".c:") == NULL)
        test_skip("no libdw or no debug information, so sites are module and offset");

    const char *second = strstr(report, "second:");
    const char *first_caller = strstr(report, test_format("check_report.c:%d\n", caller_lines[0]));
    ASSERT(first_caller != NULL && first_caller < second);
    ASSERT_CONTAINS(second, test_format("check_report.c:%d\n", caller_lines[1]));
    ASSERT_CONTAINS(strstr(report, "from weir_malloc"), "check_support.c:");
}

static void race_on_blocks(struct scene *s)
{
    for (volatile int round = 0; round < 3; round++) {
        char *memory = test_alloc(0, WEIR_MEMORY_DEVICE, 8);

        wrapper(memory, s->a);
        wrapper(memory, s->b);
        if (s->mended)
            test_free(memory);
    }
}

TEST(check_report, other_allocations_are_other_findings_but_a_loop_is_one, NEEDS_UNCHECKED)
{
    scenario_run(race_on_blocks, false, 3);
    scenario_run(race_on_blocks, true, 1);
}

static __attribute__((noinline)) void layer_call(const char *name, char *memory, weir_stream stream)
{
    weir_call_begin(name, __builtin_return_address(0));
    weir_call_begin("inner", NULL);
    weir_call_end();
    wrapper(memory, stream);
    weir_call_end();
    weir_call_end();
}

static void race_through_a_layer(struct scene *s)
{
    char name[] = "layer\"Fill\n";

    caller_lines[0] = __LINE__ + 1;
    layer_call(name, s->device, s->a);
    name[0] = '\0';
    wrapper(s->device, s->b);
}

TEST(check_report, a_layer_can_stand_for_its_calls, NEEDS_UNCHECKED)
{
    const char *report = scenario_run(race_through_a_layer, false, 1);
    const char *site = strstr(report, "check_report.c:");

    ASSERT_CONTAINS(report, "first:  layer?Fill? writes");
    ASSERT_CONTAINS(report, "second: weir_check_access writes");
    if (site != NULL)
        ASSERT_EQ(strtol(strchr(site, ':') + 1, NULL, 10), caller_lines[0]);
}

static void race_with_odd_names(struct scene *s)
{
    char *huge = calloc(1, 100000);

    ASSERT(huge != NULL);
    ASSERT_OK(weir_stream_set_name(s->a, "%n\x1b[2J\nweir: \"caf\xc3\xa9\" \xff\xc2\x9b"));
    ASSERT_OK(weir_stream_set_name(s->b, memset(huge, '\a', 99999)));
    free(huge);
    race_between(s->a, s->b);
}

TEST(check_report, names_stay_text, NEEDS_UNCHECKED)
{
    const char *report = scenario_run(race_with_odd_names, false, 1);

    ASSERT_CONTAINS(report, "\"%n\\u001b[2J\\u000aweir: \\\"caf\xc3\xa9\\\" \\ufffd\\u009b\"");
    ASSERT_CONTAINS(report, "\\u0007...\"");
    ASSERT_CONTAINS(report, "weir_stream_wait_stream)\n");
}

static void race_in_new_streams(void)
{
    race_between(test_stream(0, WEIR_STREAM_NONBLOCKING), test_stream(0, WEIR_STREAM_NONBLOCKING));
}

static void race_under(void *mode)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setenv("WEIR_CHECK", mode, 1);
    race_in_new_streams();
}

static void stay_clean(void *unused)
{
    (void)unused;
    checker_on();
    ASSERT_OK(weir_check_host_access(shared, 8, WEIR_WRITE));
}

static void count_devices(void *unused)
{
    int count;

    (void)unused;
    checker_on();
    ASSERT_OK(weir_device_count(&count));
}

static void race_across_restarts(void *unused)
{
    (void)unused;
    checker_on();
    for (int life = 0; life < 2; life++) {
        race_in_new_streams();
        ASSERT_OK(weir_shutdown());
        ASSERT_EQ(weir_check_findings(), 1);
    }
    /* Shutdown waited for everything. */
    ASSERT_OK(weir_check_host_access(shared, 8, WEIR_WRITE));
    ASSERT_OK(weir_shutdown());
}

TEST(check_report, abort_stops_at_the_first, NEEDS_UNCHECKED)
{
    struct test_child child = test_in_child(race_under, " Abort ");

    ASSERT_EQ(child.exit_code, 128 + SIGABRT);
    ASSERT_CONTAINS(child.output, "weir: race");
}

TEST(check_report, a_summary_follows_at_exit, NEEDS_UNCHECKED)
{
    struct test_child child = test_in_child(race_under, "yes");

    ASSERT_EQ(child.exit_code, 0);
    ASSERT_CONTAINS(child.output, "weir: check summary: 1 finding in 2 operations (races: 1,");
    ASSERT_CONTAINS(test_in_child(stay_clean, NULL).output, "0 findings in 1 operation\n");
    ASSERT_EQ(strlen(test_in_child(race_under, "off").output), 0);
    ASSERT_EQ(strlen(test_in_child(count_devices, NULL).output), 0);

    child = test_in_child(race_across_restarts, NULL);
    ASSERT_MSG(child.exit_code == 0, "%s", child.output);
    ASSERT_CONTAINS(child.output, "1 finding in 5 operations");
}

static void race_and_log_to(void *descriptor)
{
    ASSERT(dup2(*(int *)descriptor, STDERR_FILENO) >= 0);
    ASSERT(signal(SIGPIPE, SIG_DFL) != SIG_ERR);
    ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &(struct rlimit){16 * MIB, 16 * MIB}), 0);
    setenv("WEIR_LOG", "1", 1);
    race_under("on");
    ASSERT_EQ(weir_check_findings(), 1);
}

/* Not with a vendor's library, which may print too. */
TEST(check_report, a_full_or_broken_stderr_kills_nothing, NEEDS_HOST | NEEDS_UNCHECKED)
{
    int full = open(test_scratch_path("log"), O_WRONLY | O_CREAT | O_APPEND, 0600), ends[2];

    ASSERT_EQ(ftruncate(full, 16 * MIB), 0);
    ASSERT_EQ(test_in_child(race_and_log_to, &full).exit_code, 0);
    ASSERT(pipe(ends) == 0 && close(ends[0]) == 0);
    ASSERT_EQ(test_in_child(race_and_log_to, &ends[1]).exit_code, 0);
}

static void do_nothing(void *unused)
{
    (void)unused;
}

TEST(check_report, a_forked_child_repeats_no_summary, NEEDS_NOTHING)
{
    stay_clean(NULL);
    ASSERT(strstr(test_in_child(do_nothing, NULL).output, "summary") == NULL);
}

TEST(check_report, a_bad_mode_fails_the_first_call, NEEDS_NOTHING)
{
    int count;

    setenv("WEIR_CHECK", "sometimes", 1);
    ASSERT_STATUS(weir_device_count(&count), WEIR_ERR_INVALID_VALUE);
    ASSERT_MESSAGE("WEIR_CHECK");
}
