/* Picks the tests, runs each under Check, and counts the outcomes. */
#include "runner.h"

#include <fnmatch.h>
#include <ftw.h>
#include <getopt.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { TEST_SECONDS = 120, HEAVY_TEST_SECONDS = 600, MAX_JOBS = 64, MAX_MESSAGE_BYTES = 1 << 16 };

/* Shared by the workers and by the tests that they fork. */
struct tally {
    atomic_int next, passed, skipped;
    char skip_reason[MAX_JOBS][256];
};

struct options {
    bool list, verbose;
    int jobs, scale;
    char **patterns;
    int pattern_count;
};

static struct test_entry *registered;
static struct tally *tally;
static int worker;
static pid_t test_process;
static char run_folder[PATH_MAX];

static int compare_entries(const struct test_entry *a, const struct test_entry *b)
{
    int order = strcmp(a->suite, b->suite);

    if (order == 0)
        order = strcmp(a->check.file, b->check.file);
    return order != 0 ? order : a->check.line - b->check.line;
}

void test_register(struct test_entry *entry)
{
    struct test_entry **link = &registered;

    while (*link && compare_entries(*link, entry) <= 0)
        link = &(*link)->next;
    entry->next = *link;
    *link = entry;
}

const char *test_run_folder(void)
{
    return run_folder;
}

bool test_in_test_process(void)
{
    return getpid() == test_process;
}

void test_skip(const char *reason)
{
    (void)snprintf(tally->skip_reason[worker], sizeof(tally->skip_reason[worker]), "%s", reason);
    _exit(0);
}

static bool matches(const struct test_entry *entry, const char *pattern)
{
    char name[256];

    (void)snprintf(name, sizeof(name), "%s.%s", entry->suite, entry->check.name);
    return fnmatch(pattern, strchr(pattern, '.') ? name : entry->suite, 0) == 0;
}

static bool is_selected(const struct test_entry *entry, const struct options *options)
{
    for (int i = 0; i < options->pattern_count; i++)
        if (matches(entry, options->patterns[i]))
            return true;
    return options->pattern_count == 0;
}

static const char *pattern_without_test(const struct options *options)
{
    for (int i = 0; i < options->pattern_count; i++) {
        const struct test_entry *entry = registered;
        while (entry && !matches(entry, options->patterns[i]))
            entry = entry->next;
        if (!entry)
            return options->patterns[i];
    }
    return NULL;
}

static void list_tests(const struct options *options)
{
    const char *last_suite = "";

    for (const struct test_entry *entry = registered; entry; entry = entry->next) {
        if (!is_selected(entry, options))
            continue;
        if (options->verbose)
            printf("%s.%s\n", entry->suite, entry->check.name);
        else if (strcmp(entry->suite, last_suite) != 0)
            printf("%s\n", entry->suite);
        last_suite = entry->suite;
    }
}

static double seconds_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void note_test_process(void)
{
    test_process = getpid();
}

static void report_skip(const struct test_entry *entry, const char *reason)
{
    printf("SKIP %s.%s: %s\n", entry->suite, entry->check.name, reason);
    tally->skipped++;
}

static void run_test(const struct test_entry *entry, bool verbose)
{
    Suite *suite = suite_create(entry->suite);
    TCase *tcase = tcase_create(entry->suite);
    char *skip_reason = tally->skip_reason[worker];

    tcase_set_timeout(tcase, entry->needs & NEEDS_HEAVY ? HEAVY_TEST_SECONDS : TEST_SECONDS);
    tcase_add_checked_fixture(tcase, note_test_process, NULL);
    tcase_add_test(tcase, &entry->check);
    suite_add_tcase(suite, tcase);

    SRunner *runner = srunner_create(suite);
    double start = seconds_now();
    skip_reason[0] = '\0';
    srunner_run_all(runner, CK_SILENT);

    TestResult **results = srunner_results(runner);
    if (srunner_ntests_run(runner) != 1) {
        report_skip(entry, "left out by a CK_* variable");
    } else if (tr_rtype(results[0]) != CK_PASS) {
        printf("FAIL %s.%s: %s:%d: %s\n", entry->suite, entry->check.name, tr_lfile(results[0]),
               tr_lno(results[0]), tr_msg(results[0]));
    } else if (skip_reason[0]) {
        report_skip(entry, skip_reason);
    } else {
        tally->passed++;
        if (verbose)
            printf("PASS %s.%s (%.2f s)\n", entry->suite, entry->check.name, seconds_now() - start);
    }
    free(results);
    srunner_free(runner);
}

static void work(const struct options *options)
{
    int position = 0;
    int claimed = tally->next++;

    for (const struct test_entry *entry = registered; entry; entry = entry->next) {
        if (!is_selected(entry, options) || position++ != claimed)
            continue;
        const char *unmet = test_unmet_need(entry->needs);
        if (unmet)
            report_skip(entry, unmet);
        else
            run_test(entry, options->verbose);
        claimed = tally->next++;
    }
}

/* Starting a GPU context takes a second a test, which several workers overlap. */
static int run_selected(const struct options *options)
{
    int selected = 0;

    for (int job = 1; job < options->jobs; job++) {
        if (fork() == 0) {
            worker = job;
            work(options);
            _exit(0);
        }
    }
    work(options);
    while (wait(NULL) > 0)
        continue;

    /* Whatever neither passed nor was skipped has failed, a lost worker's test included. */
    for (const struct test_entry *entry = registered; entry; entry = entry->next)
        selected += is_selected(entry, options);
    int passed = tally->passed;
    int skipped = tally->skipped;
    int failed = selected - passed - skipped;
    printf("%d passed, %d failed, %d skipped\n", passed, failed, skipped);
    if (failed > 0)
        return EXIT_FAILURE;
    return passed > 0 ? EXIT_SUCCESS : TEST_EXIT_SKIP;
}

static int report_no_device(const struct options *options, enum test_probe probe, const char *why)
{
    bool fails = probe == TEST_PROBE_BROKEN || test_variable_on("WEIR_TEST_REQUIRE_GPU");
    int selected = 0;

    for (const struct test_entry *entry = registered; entry; entry = entry->next)
        selected += is_selected(entry, options);
    printf("%s: %s\n", fails ? "FAIL" : "SKIP", why);
    printf("0 passed, %d failed, %d skipped\n", fails ? selected : 0, fails ? 0 : selected);
    return fails ? EXIT_FAILURE : TEST_EXIT_SKIP;
}

static int probe_and_run(const struct options *options, bool needs_device)
{
    char why[2048];
    enum test_probe probe = test_probe_machine(why, sizeof(why));

    test_machine.scale = options->scale;
    if (!needs_device)
        return run_selected(options);
    if (probe != TEST_PROBE_DEVICE)
        return report_no_device(options, probe, why);
    if (test_machine.host && !test_variable_on("WEIR_BACKEND") &&
        test_variable_on("WEIR_TEST_REQUIRE_GPU"))
        return report_no_device(options, probe, "no GPU backend started");
    printf("backend %s%s, %d device(s)\n", test_machine.backend,
           test_machine.is_double ? " (test double)" : "", test_machine.devices);
    if (options->scale > 1)
        printf("long tests are scaled down by %d\n", options->scale);
    return run_selected(options);
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    (void)remove(path);
    return 0;
}

static bool prepare_run(void)
{
    const char *tmpdir = getenv("TMPDIR");
    char cache[PATH_MAX + 8];

    tally = mmap(NULL, sizeof(*tally), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    (void)snprintf(run_folder, sizeof(run_folder), "%s/weir-test-XXXXXX",
                   tmpdir && *tmpdir ? tmpdir : "/tmp");
    if (tally == MAP_FAILED || !mkdtemp(run_folder))
        return false;
    (void)snprintf(cache, sizeof(cache), "%s/cache", run_folder);
    setenv("WEIR_CACHE_DIR", cache, 0);
    setenv("WEIR_HOST_DEVICES", "2", 0);
    check_set_max_msg_size(MAX_MESSAGE_BYTES);
    return true;
}

static bool parse_options(int argc, char **argv, struct options *options)
{
    static const struct option names[] = {{"list", no_argument, NULL, 'l'},
                                          {"verbose", no_argument, NULL, 'v'},
                                          {"jobs", required_argument, NULL, 'j'},
                                          {0}};
    const char *jobs = getenv("WEIR_TEST_JOBS");

    for (int letter; (letter = getopt_long(argc, argv, "lvj:", names, NULL)) != -1;) {
        if (letter == 'l')
            options->list = true;
        else if (letter == 'v')
            options->verbose = true;
        else if (letter == 'j')
            jobs = optarg;
        else
            return false;
    }
    long job_count = jobs && *jobs ? strtol(jobs, NULL, 10) : 1;
    options->jobs = job_count > MAX_JOBS ? MAX_JOBS : (int)job_count;
    options->patterns = argv + optind;
    options->pattern_count = argc - optind;

    const char *scale = getenv("WEIR_TEST_SCALE");
    long divisor = scale && *scale ? strtol(scale, NULL, 10) : 1;
    options->scale = divisor > INT_MAX ? INT_MAX : (int)divisor;
    return job_count >= 1 && divisor >= 1;
}

int test_main(int argc, char **argv, bool needs_device)
{
    struct options options = {0};

    /* A forked test must not inherit lines that are still to be written. */
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    if (!parse_options(argc, argv, &options)) {
        (void)fprintf(stderr,
                      "usage: [WEIR_TEST_SCALE=N] %s [--list] [--verbose] [--jobs N] "
                      "[SUITE | SUITE.TEST]...\n",
                      argv[0]);
        return TEST_EXIT_HARD_ERROR;
    }
    const char *unknown = pattern_without_test(&options);
    if (unknown) {
        (void)fprintf(stderr, "%s: no test matches '%s'; see --list\n", argv[0], unknown);
        return TEST_EXIT_HARD_ERROR;
    }
    if (options.list) {
        list_tests(&options);
        return EXIT_SUCCESS;
    }
    if (!prepare_run()) {
        perror(run_folder);
        return TEST_EXIT_HARD_ERROR;
    }
    int exit_code = probe_and_run(&options, needs_device);
    nftw(run_folder, remove_one, 16, FTW_DEPTH | FTW_PHYS);
    return exit_code;
}
