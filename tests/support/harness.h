/* The test harness of tests/weir-test (the public API, on $WEIR_BACKEND) and tests/weir-unit.
 *
 *     TEST(event, a_new_event_is_complete, NEEDS_NOTHING)
 *     {
 *         weir_event event = test_event(0);
 *         ASSERT(test_event_done(event));
 *     }
 *
 * Tests register themselves. Check runs each in a process of its own in which weir has not yet
 * started, so a test may set WEIR_* variables first, and need not release what it makes in weir.
 *
 *     weir-test [--list] [--verbose] [--jobs N] [SUITE | SUITE.TEST]...   (shell patterns work)
 *
 * WEIR_TEST_REQUIRE_GPU=1  a backend with no device fails, where it would exit with 77
 * WEIR_TEST_SKIP=a,b       skip the tests with these needs: heavy, kernels, faults, holds, ...
 * WEIR_TEST_JOBS=N         the default of --jobs
 * WEIR_TEST_SCALE=N        for a slow device: long tests do about an Nth of their work
 * WEIR_TEST_SEED=N         other random programs than the usual ones
 * WEIR_TEST_DOUBLE=1       the vendor's library is a test double
 * WEIR_SRCDIR, WEIR_BUILDDIR  the two trees; by default, where they were at the build
 * Check's own CK_FORK=no (for a debugger) and CK_TIMEOUT_MULTIPLIER also work.
 */
#ifndef WEIR_TESTS_HARNESS_H
#define WEIR_TESTS_HARNESS_H

#include <check.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <weir.h>

#include "random.h"
#include "vendor.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* ---- Registration ---------------------------------------------------------------------- */

/* A test whose needs are not met is listed and counted as skipped. */
enum test_need {
    NEEDS_NOTHING = 0,
    NEEDS_TWO_DEVICES = 1 << 0,
    NEEDS_HOST = 1 << 1,        /* the host backend */
    NEEDS_VENDOR = 1 << 2,      /* CUDA or HIP, real or a double */
    NEEDS_CUDA = 1 << 3,        /* real or a double */
    NEEDS_HIP = 1 << 4,         /* real or a double */
    NEEDS_GPU = 1 << 5,         /* real hardware */
    NEEDS_DOUBLE = 1 << 6,      /* a test double */
    NEEDS_KERNELS = 1 << 7,     /* compiles or runs kernels of its own, which doubles cannot */
    NEEDS_MANAGED = 1 << 8,     /* managed memory */
    NEEDS_UNCHECKED = 1 << 9,   /* races or misuses memory on purpose: not under WEIR_CHECK */
    NEEDS_FAULTS = 1 << 10,     /* faults on the GPU on purpose: not under compute-sanitizer */
    NEEDS_PLAIN_HEAP = 1 << 11, /* measures the heap, which sanitizers replace */
    NEEDS_NO_TSAN = 1 << 12,    /* does what ThreadSanitizer reports or cannot run */
    NEEDS_HEAVY = 1 << 13,      /* seconds of work or gigabytes; gets a longer time limit */
    NEEDS_HOLDS = 1 << 14,      /* enqueues return before the work is done; test_hold implies it */
    NEEDS_FULL_SIZE = 1 << 16,  /* shows nothing if made smaller: not under WEIR_TEST_SCALE */
    NEEDS_NO_INJECTION =
        1 << 15 /* compute-sanitizer preloads the driver, and fails in late forks */
};

struct test_entry {
    const char *suite;
    TTest check;
    unsigned needs;
    struct test_entry *next;
};

void test_register(struct test_entry *entry);

#define TEST(suite_name, test_name, test_needs)                                                    \
    static void suite_name##_##test_name(void);                                                    \
    static void suite_name##_##test_name##_run(int iteration)                                      \
    {                                                                                              \
        (void)iteration;                                                                           \
        suite_name##_##test_name();                                                                \
    }                                                                                              \
    __attribute__((constructor)) static void suite_name##_##test_name##_register(void)             \
    {                                                                                              \
        static struct test_entry entry = {                                                         \
            #suite_name,                                                                           \
            {#test_name, suite_name##_##test_name##_run, __FILE__, __LINE__},                      \
            (test_needs),                                                                          \
            NULL};                                                                                 \
        test_register(&entry);                                                                     \
    }                                                                                              \
    static void suite_name##_##test_name(void)

/* What a probe in a child process found, so that a test can know it without starting weir. */
struct test_machine {
    char backend[16]; /* "cuda", "hip", "host" or "none" */
    int devices;
    bool host;      /* the host backend */
    bool gpu;       /* real hardware */
    bool is_double; /* a test double */
    int scale;      /* WEIR_TEST_SCALE; at least 1 */
    bool managed;
    bool checked; /* WEIR_CHECK is on for the whole run */
};

extern struct test_machine test_machine;

/* For a test with a part that has needs of its own. */
bool test_can(unsigned needs);
/* `count` divided by WEIR_TEST_SCALE, and rounded up. */
int test_scaled(int count);
/* Ends the test as skipped, for what only shows while it runs. */
_Noreturn void test_skip(const char *reason);

/* ---- Assertions ------------------------------------------------------------------------ */

/* These work on any thread and cost nothing when they hold. Check's own ck_assert_* work too, but
 * each writes to a file under a lock, so keep those out of long loops. */
#define FAIL(...) test_fail(__FILE__, __LINE__, __VA_ARGS__)
#define ASSERT(condition) ((condition) ? (void)0 : FAIL("%s does not hold", #condition))
#define ASSERT_MSG(condition, ...) ((condition) ? (void)0 : FAIL(__VA_ARGS__))
#define ASSERT_EQ(got, want)                                                                       \
    test_assert_equal((intmax_t)(got), (intmax_t)(want), #got, __FILE__, __LINE__)
#define ASSERT_OK(call) ASSERT_STATUS(call, WEIR_OK)
#define ASSERT_STATUS(call, want) test_assert_status((call), (want), #call, __FILE__, __LINE__)
#define ASSERT_CONTAINS(text, part) test_assert_contains((text), (part), __FILE__, __LINE__)
/* This thread's latest weir_error_message() contains `part`. */
#define ASSERT_MESSAGE(part) ASSERT_CONTAINS(weir_error_message(), part)
/* function(...) fails with `want` and a message that names the function. */
#define ASSERT_REFUSED(want, function, ...)                                                        \
    (test_assert_status(function(__VA_ARGS__), (want), #function "(" #__VA_ARGS__ ")", __FILE__,   \
                        __LINE__),                                                                 \
     ASSERT_MESSAGE(#function))
#define ASSERT_VENDOR_OK(call) ASSERT_EQ(call, 0)
/* Each of `size` bytes of any kind of memory is `value`. The caller has synchronised. */
#define ASSERT_BYTES(ptr, value, size) test_assert_bytes((ptr), (value), (size), __FILE__, __LINE__)

__attribute__((format(printf, 3, 4))) _Noreturn void test_fail(const char *file, int line,
                                                               const char *format, ...);
_Noreturn void test_fail_status(weir_status got, weir_status want, const char *call,
                                const char *file, int line);
void test_assert_contains(const char *text, const char *part, const char *file, int line);
void test_assert_bytes(const void *ptr, int value, size_t size, const char *file, int line);

static inline void test_assert_equal(intmax_t got, intmax_t want, const char *text,
                                     const char *file, int line)
{
    if (got != want)
        test_fail(file, line, "%s is %jd, not %jd", text, got, want);
}

static inline void test_assert_status(weir_status got, weir_status want, const char *call,
                                      const char *file, int line)
{
    if (got != want)
        test_fail_status(got, want, call, file, line);
}

/* ---- weir's objects, made or the test fails -------------------------------------------- */

weir_stream test_stream(int device, unsigned flags);
weir_event test_event(unsigned flags);
/* Any kind, pageable too. test_free takes what it returns; LeakSanitizer wants pageable freed. */
void *test_alloc(int device, weir_memory kind, size_t size);
void test_free(void *ptr);
bool test_stream_done(weir_stream stream);
bool test_event_done(weir_event event);
/* `options` as for weir_module_compile. A failure shows the compiler's log. */
weir_module test_module(int device, const char *source, const char *const *options);
weir_kernel test_kernel(int device, const char *source, const char *name);
size_t test_pool_stat(int device, weir_memory kind, weir_pool_stat stat);
/* The vendor's own calls (NEEDS_VENDOR). It neither starts weir nor makes a device current. */
const struct vendor *test_vendor(void);
/* A weir_callback that adds one to the atomic_int at `counter`. */
void test_count(void *counter);

/* ---- Holding a stream ------------------------------------------------------------------ */

/* test_hold enqueues a callback that returns only at test_release, which shows order without a
 * clock. A GPU driver stalls in many calls while a stream is held: load, create and warm
 * everything first, hold one stream at a time, enqueue under 1000 operations behind it, and free
 * nothing meanwhile. If a call waits for the held stream, the hold gives up and the test fails. */
struct test_hold {
    sem_t released, returned;
    bool gave_up;
};

void test_hold(struct test_hold *hold, weir_stream stream);
void test_release(struct test_hold *hold);
/* Releases from another thread a moment from now, to test a call that must wait. Afterwards
 * test_released_by_now says whether the release had happened, and joins that thread. */
struct test_delayed_release {
    struct test_hold *hold;
    pthread_t thread;
    _Atomic bool begun;
};

void test_release_soon(struct test_delayed_release *release, struct test_hold *hold);
bool test_released_by_now(struct test_delayed_release *release);

/* ---- Threads and processes ------------------------------------------------------------- */

/* Runs `fn` on a new thread, which has exited on return. */
void test_on_thread(void (*fn)(void *data), void *data);
/* Runs `fn` on `count` threads that start together, and joins them. */
void test_on_threads(int count, void (*fn)(int index, void *data), void *data);
void test_sleep_ms(int milliseconds);

struct test_child {
    int exit_code;      /* 128 + N after signal N */
    const char *output; /* stdout and stderr, less a vendor's warnings; valid until the test ends */
};

/* Forks, runs `fn`, calls exit(0) and waits. A failed assertion there is exit code 1. */
struct test_child test_in_child(void (*fn)(void *data), void *data);
/* Runs a program, found through PATH, with no shell. `argv` ends with NULL. */
struct test_child test_run_program(const char *const *argv);

/* What the process writes to stderr between the two; valid until the test ends. */
void test_capture_begin(void);
const char *test_capture_end(void);

/* The file that libweir was loaded from; NULL if it is linked statically. */
const char *test_library_path(void);
size_t test_heap_bytes(void); /* allocated and not freed; see NEEDS_PLAIN_HEAP */

/* ---- Files and text: results are valid until the test ends ----------------------------- */

__attribute__((format(printf, 1, 2))) const char *test_format(const char *format, ...);
const char *test_scratch_path(const char *name); /* in an empty folder of this test's own */
const char *test_source_path(const char *name);  /* "examples/kernels/scan.cu" */
const char *test_build_path(const char *name);   /* "tools/weir-cc" */
const char *test_read_file(const char *path, size_t *size); /* adds a NUL; `size` may be NULL */
void test_write_file(const char *path, const void *data, size_t size);

#endif
