/* Every allocation and every vendor function of a broad scenario fails in turn, each in a process
 * of its own. The call that meets the failure absorbs it or says what happened, and succeeds when
 * it is made again; the bytes are right; and weir_shutdown leaves no more behind than it always
 * does.
 */
#include "allocator.h"
#include "double.h"
#include "scenario.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* A vendor's function that goes with every call is failed less and less often after its first. */
enum { MAX_REPORTED = 8, ALL_FAILED_UP_TO = 16 };

struct trial {
    struct scenario plan;
    int vendor_code; /* 0 to fail allocations */
    bool persists;
    const char *function; /* of the vendor's, whose calls are counted */
    long failing_call;    /* 0 for none */
    /* From the child. */
    bool was_reached;
    long live_blocks;
    char failed_call[64];
    const char *called[DOUBLE_MAX_FUNCTIONS];
};

static struct trial *trial;

static bool vendor_call_failed(void)
{
    const char *name = test_double()->failed_call;

    if (!name || *trial->failed_call)
        return false;
    (void)snprintf(trial->failed_call, sizeof(trial->failed_call), "%s", name);
    return true;
}

/* An object stays if its release fails, or a call that makes its device current for that. */
static long excused_objects(void)
{
    static const char *const switches[] = {"cuCtxGetCurrent", "cuCtxGetId", "cuCtxPushCurrent_v2",
                                           "hipGetDevice", "hipSetDevice"};

    for (size_t i = 0; i < COUNT_OF(switches); i++)
        if (strcmp(trial->failed_call, switches[i]) == 0)
            return 1;
    return test_double()->refused_releases;
}

/* weir keeps the latest message, and the index nodes and slab maps of as many allocations and slabs
 * as were ever live at once. A failure or the threads' timing may add to these, so every trial ends
 * by taking them to the same size. */
static void fill_what_is_kept(void)
{
    weir_stream stream = test_stream(1, 0);

    for (int i = 0; i < 64; i++)
        test_alloc(1, WEIR_MEMORY_DEVICE, 1);
    for (int i = 0; i < 12; i++) {
        void *whole_slab = NULL;

        ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, 16 * MIB, stream, &whole_slab));
    }
    ASSERT(weir_device_count(NULL) != WEIR_OK);
    ASSERT_OK(weir_shutdown());
}

static void run_trial(void *data)
{
    (void)data;
    alarm(60);
    allocator_watch(trial->vendor_code ? 0 : trial->failing_call, trial->persists);
    if (trial->vendor_code) {
        test_double()->queries_wait = true;
        test_double()->fail_only = trial->function;
        test_double()->fail_with = trial->vendor_code;
        test_double()->fail_at = trial->failing_call;
    }
    scenario_run(&trial->plan);
    ASSERT_OK(weir_shutdown());
    (void)trial->plan.injected();
    ASSERT_EQ(weir_check_findings(), 0);

    trial->was_reached =
        trial->vendor_code ? *trial->failed_call : allocator_calls() >= trial->failing_call;
    allocator_watch(0, false);
    if (trial->vendor_code)
        test_double()->fail_at = 0;
    fill_what_is_kept();
    trial->live_blocks = allocator_live_blocks();
    if (test_machine.is_double) {
        ASSERT_MSG(test_double()->live_objects <= excused_objects(),
                   "%ld of the vendor's objects leaked", test_double()->live_objects);
        ASSERT_EQ(test_double()->live_programs, 0);
        if (trial->failing_call == 0)
            memcpy(trial->called, test_double()->called, sizeof(trial->called));
    }
    _exit(0);
}

static const char *try_failing(long call, long usual_blocks)
{
    trial->failing_call = call;
    trial->was_reached = true;
    *trial->failed_call = '\0';

    struct test_child child = test_in_child(run_trial, NULL);
    if (child.exit_code != 0)
        return test_format("\n%ld %s: exit code %d: %s", call, trial->failed_call, child.exit_code,
                           child.output);
    if (trial->live_blocks > usual_blocks)
        return test_format("\n%ld %s: %ld blocks leaked", call, trial->failed_call,
                           trial->live_blocks - usual_blocks);
    return NULL;
}

/* Gives the number of calls that were failed. */
static long fail_in_turn(const char *function, long usual_blocks)
{
    const char *report = "";
    int problems = 0;
    long call = 0, tried = 0;

    trial->function = function;
    do {
        call += 1 + (function != NULL ? call / ALL_FAILED_UP_TO : 0);
        tried++;

        const char *problem = try_failing(call, usual_blocks);
        if (problem)
            report = test_format("%s%s", report, problem);
        problems += problem != NULL;
    } while (trial->was_reached && problems < MAX_REPORTED);
    ASSERT_MSG(problems == 0, "with these calls failing:%s", report);
    return tried - 1;
}

static void fail_each(int vendor_code, bool persists, weir_status failure)
{
    trial = mmap(NULL, sizeof(*trial), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    ASSERT(trial != MAP_FAILED);
    *trial =
        (struct trial){.plan = {.device = 1,
                                .peer = 0,
                                .injected = vendor_code ? vendor_call_failed : allocator_recover,
                                .failure = failure},
                       .vendor_code = vendor_code,
                       .persists = persists};
    setenv("WEIR_COPY_THREADS", "2", 1);
    if (test_machine.is_double) {
        setenv("WEIR_CACHE_DIR", "off", 1);
        setenv("TMPDIR", "/dev/shm", 1); /* each trial writes the device library for its compile */
        (void)test_double();
    }
    for (int warm = 0; warm < 2; warm++) /* the first fills the kernel cache */
        test_expect_exit(run_trial, NULL);

    long usual_blocks = trial->live_blocks;
    long failed = vendor_code ? 0 : fail_in_turn(NULL, usual_blocks);
    /* Function by function, since the number of some calls depends on the clock. */
    for (size_t i = 0; vendor_code && trial->called[i]; i++)
        failed += fail_in_turn(trial->called[i], usual_blocks);
    ASSERT_MSG(failed > 50, "only %ld calls were failed", failed);
}

TEST(failure, of_each_allocation, NEEDS_TWO_DEVICES | NEEDS_HEAVY)
{
    fail_each(0, false, WEIR_ERR_OUT_OF_MEMORY);
}

TEST(failure, of_all_allocations_from_each_on, NEEDS_TWO_DEVICES | NEEDS_HEAVY)
{
    setenv("WEIR_COPY_ROUTE", "vendor", 1);
    fail_each(0, true, WEIR_ERR_OUT_OF_MEMORY);
}

TEST(failure, of_each_allocation_under_the_checker_and_the_trace, NEEDS_HOST | NEEDS_HEAVY)
{
    setenv("WEIR_CHECK", "1", 1);
    setenv("WEIR_TRACE", test_scratch_path("trace.json"), 1);
    fail_each(0, false, WEIR_ERR_OUT_OF_MEMORY);
}

TEST(failure, of_each_vendor_call, NEEDS_DOUBLE | NEEDS_HEAVY)
{
    fail_each(VENDOR_UNKNOWN, false, WEIR_ERR_BACKEND);
}

TEST(failure, of_each_vendor_call_for_lack_of_memory, NEEDS_DOUBLE | NEEDS_HEAVY)
{
    setenv("WEIR_COPY_ROUTE", "vendor", 1);
    test_double()->has_peers = false;
    fail_each(VENDOR_OUT_OF_MEMORY, false, WEIR_ERR_OUT_OF_MEMORY);
}

TEST(failure, for_lack_of_room_is_tried_again_without_the_cache, NEEDS_DOUBLE)
{
    const char *load = test_can(NEEDS_CUDA) ? "cuModuleLoad" : "hipModuleLoad";
    const char *source = "extern \"C\" __global__ void k() {}";
    weir_module module;
    void *block;

    ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, 64 * MIB, NULL, &block));
    ASSERT_OK(weir_free_async(block, NULL));
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_device_count, NULL);
    test_double_fail(load, VENDOR_OUT_OF_MEMORY);
    ASSERT_OK(weir_module_compile(0, source, NULL, NULL, &module));
    ASSERT_EQ(test_pool_stat(0, WEIR_MEMORY_DEVICE, WEIR_POOL_RESERVED_BYTES), 0);
    ASSERT_MESSAGE("weir_device_count");

    test_double_fail(load, VENDOR_OUT_OF_MEMORY);
    ASSERT_REFUSED(WEIR_ERR_OUT_OF_MEMORY, weir_module_compile, 0, source, NULL, NULL, &module);
}

static void count_call(void *count)
{
    ++*(int *)count;
}

TEST(failure, for_lack_of_room_never_enqueues_work_twice, NEEDS_CUDA_DOUBLE)
{
    void *block;
    int calls = 0;

    setenv("WEIR_LAUNCH_BLOCKING", "1", 1);
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);
    ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, MIB, stream, &block));
    ASSERT_OK(weir_free(block));
    test_double_fail("cuStreamSynchronize", VENDOR_OUT_OF_MEMORY);
    ASSERT_EQ(weir_stream_callback(stream, count_call, &calls), WEIR_ERR_OUT_OF_MEMORY);
    ASSERT_OK(weir_stream_sync(stream));
    ASSERT_EQ(calls, 1);
}

/* CUDA and HIP agree on these numbers. */
TEST(failure, has_the_status_of_the_vendors_code, NEEDS_DOUBLE)
{
    static const struct {
        int code;
        weir_status status;
    } meanings[] = {
        {1, WEIR_ERR_INVALID_VALUE},    {2, WEIR_ERR_OUT_OF_MEMORY},
        {101, WEIR_ERR_INVALID_DEVICE}, {200, WEIR_ERR_INVALID_IMAGE},
        {400, WEIR_ERR_INVALID_HANDLE}, {500, WEIR_ERR_NOT_FOUND},
        {600, WEIR_ERR_NOT_READY},      {701, WEIR_ERR_LAUNCH_RESOURCES},
        {712, WEIR_ERR_OVERLAP},        {801, WEIR_ERR_UNSUPPORTED},
        {999, WEIR_ERR_BACKEND},        {700, WEIR_ERR_DEVICE_FAULT},
        {710, WEIR_ERR_DEVICE_FAULT},   {719, WEIR_ERR_DEVICE_FAULT},
    };
    const char *call = test_can(NEEDS_CUDA) ? "cuMemGetInfo" : "hipMemGetInfo";

    for (size_t i = 0; i < COUNT_OF(meanings); i++) {
        size_t free_bytes = 1;
        size_t total_bytes = 1;

        test_double_fail(call, meanings[i].code);
        ASSERT_REFUSED(meanings[i].status, weir_device_memory, 1, &free_bytes, &total_bytes);
        ASSERT_MESSAGE(call);
        ASSERT_EQ(weir_error_native(), meanings[i].code);
        ASSERT(free_bytes == 1 && total_bytes == 1);
        test_double()->check_thread();
    }
}
