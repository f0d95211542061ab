/* Where WEIR_TRACE's file goes when processes share the name, and what cannot spoil it. */
#include "tests/support/harness.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *trace_here(void)
{
    const char *path = test_scratch_path("run.json");

    setenv("WEIR_TRACE", path, 1);
    return path;
}

static const char *whole_trace(const char *path)
{
    const char *parse = "import json, sys; json.load(open(sys.argv[1]))";
    struct test_child parser =
        test_run_program((const char *[]){"python3", "-c", parse, path, NULL});

    if (parser.exit_code == 127)
        test_skip("no python3");
    ASSERT_MSG(parser.exit_code == 0, "%s: %.1000s", path, parser.output);
    return test_read_file(path, NULL);
}

/* How many of the folder's traces hold `text`. All of them must be whole. */
static size_t traces_with(const char *text)
{
    size_t count = 0;
    glob_t found;

    ASSERT_EQ(glob(test_scratch_path("run*.json"), 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        count += strstr(whole_trace(found.gl_pathv[i]), text) != NULL;
    globfree(&found);
    return count;
}

static void many_ranges(void *name)
{
    for (int i = 0; i < 2000; i++) {
        weir_range_push(name);
        weir_range_pop();
    }
}

static const char *run_weir_info(void)
{
    struct test_child info =
        test_run_program((const char *[]){test_build_path("tools/weir-info"), NULL});

    ASSERT_MSG(info.exit_code == 0, "%s", info.output);
    return info.output;
}

static void parent_of_two(void *unused)
{
    (void)unused;
    many_ranges("before");
    ASSERT_CONTAINS(run_weir_info(), "tracing to ");
    ASSERT_EQ(test_in_child(many_ranges, "forked").exit_code, 0);
    many_ranges("after");
}

TEST(trace_file, children_write_beside_their_parent, NEEDS_NO_INJECTION)
{
    const char *path = trace_here();
    struct test_child parent = test_in_child(parent_of_two, NULL);

    ASSERT_MSG(parent.exit_code == 0, "%s", parent.output);
    ASSERT_CONTAINS(whole_trace(path), "\"before\"");
    ASSERT_CONTAINS(whole_trace(path), "\"after\"");
    ASSERT_EQ(traces_with("\"forked\""), 1);
    ASSERT_EQ(traces_with("weir-info"), 1);
    ASSERT_EQ(traces_with("traceEvents"), 3);
}

TEST(trace_file, ranks_that_start_together_get_a_file_each, NEEDS_NOTHING)
{
    enum { RANKS = 6 };
    int gate[2], status;

    trace_here();
    test_capture_begin();
    ASSERT_EQ(pipe(gate), 0);
    for (int rank = 0; rank < RANKS; rank++) {
        if (fork() == 0) {
            close(gate[1]);
            ASSERT_EQ(read(gate[0], &status, 1), 0);
            many_ranges((void *)test_format("rank %d", rank));
            exit(0);
        }
    }
    close(gate[1]);
    for (int rank = 0; rank < RANKS; rank++)
        ASSERT(wait(&status) > 0 && status == 0);
    ASSERT_CONTAINS(test_capture_end(), "tracing to ");
    ASSERT_EQ(traces_with("\"rank "), RANKS);
}

/* The shell's process is there while the first runs, and becomes the second. */
TEST(trace_file, a_late_rank_keeps_the_trace_of_one_that_has_ended, NEEDS_NO_INJECTION)
{
    const char *script = "sleep 0.1; \"$0\"; exec \"$0\"";

    trace_here();
    ASSERT_EQ(test_run_program(
                  (const char *[]){"sh", "-c", script, test_build_path("tools/weir-info"), NULL})
                  .exit_code,
              0);
    ASSERT_EQ(traces_with("weir-info"), 2);
}

TEST(trace_file, a_rerun_replaces_the_old_trace, NEEDS_NO_INJECTION)
{
    trace_here();
    ASSERT_EQ(test_in_child(many_ranges, "old").exit_code, 0);
    for (int run = 0; run < 3; run++)
        run_weir_info();
    ASSERT_EQ(traces_with("traceEvents"), 1);
    ASSERT_EQ(traces_with("\"old\""), 0);
}

static void beside_a_namesake(void *unused)
{
    (void)unused;
    test_write_file(test_scratch_path(test_format("run.%d.json", (int)getpid())), "\"kept\"", 6);
    many_ranges("second");
}

TEST(trace_file, no_file_beside_is_overwritten, NEEDS_NOTHING)
{
    trace_here();
    many_ranges("first");
    ASSERT_CONTAINS(test_in_child(beside_a_namesake, NULL).output, "-2.json");
    ASSERT_EQ(traces_with("\"kept\""), 1);
    ASSERT_EQ(traces_with("\"second\""), 1);
}

static void print_to_closed_streams(void *unused)
{
    (void)unused;
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        close(stream);
    many_ranges("quiet");
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        ASSERT_EQ(write(stream, "step 1\n", 7), -1);
}

TEST(trace_file, takes_no_closed_standard_stream, NEEDS_NOTHING)
{
    const char *path = trace_here();

    ASSERT_EQ(test_in_child(print_to_closed_streams, NULL).exit_code, 0);
    ASSERT_CONTAINS(whole_trace(path), "\"quiet\"");
}

/* With `log`, stderr is a file that is at the limit too. */
static void outgrow_the_limit(void *log)
{
    if (log != NULL) {
        int full = open(log, O_WRONLY | O_CREAT | O_APPEND, 0600);

        ASSERT(ftruncate(full, 100 * KIB) == 0 && dup2(full, STDERR_FILENO) >= 0);
    }
    struct rlimit before;
    ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
    ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100 * KIB, before.rlim_max}), 0);
    many_ranges("limited");
    ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &before), 0); /* for a coverage build's own files */
}

TEST(trace_file, stops_whole_at_a_file_size_limit, NEEDS_NOTHING)
{
    trace_here();

    struct test_child child = test_in_child(outgrow_the_limit, NULL);
    ASSERT_EQ(child.exit_code, 0);
    ASSERT_CONTAINS(child.output, "the trace stops here");
    ASSERT_EQ(test_in_child(outgrow_the_limit, (void *)test_scratch_path("log")).exit_code, 0);
    ASSERT_EQ(traces_with("\"limited\""), 2);
}
