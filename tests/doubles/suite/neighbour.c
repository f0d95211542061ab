/* What weir leaves alone for, and survives from, other code that uses the vendor's library. */
#include "double.h"
#include "scenario.h"

#define LOST(...) ASSERT_REFUSED(WEIR_ERR_DEVICE_FAULT, __VA_ARGS__)

static int call_vendor(const char *name, int argument)
{
    int (*function)(int) = (int (*)(int))test_double_symbol(name);

    ASSERT(function);
    return function(argument);
}

TEST(neighbour, questions_use_no_device, NEEDS_DOUBLE)
{
    weir_pointer_info info;
    weir_event event;
    const char *text;
    int64_t value;
    int number;
    bool answer;

    ASSERT_OK(weir_device_count(&number));
    ASSERT_OK(weir_device_get(&number));
    ASSERT_OK(weir_pointer_query(&info, &info));
    ASSERT_OK(weir_pointer_query(NULL, &info));
    ASSERT_OK(weir_event_create(0, &event));
    ASSERT_OK(weir_event_query(event, &answer));
    for (int device = 0; device < DOUBLE_DEVICES; device++) {
        for (weir_device_attr attr = 0; attr <= WEIR_DEVICE_MAX_GRID_Z; attr++)
            ASSERT_OK(weir_device_get_attr(device, attr, &value));
        for (weir_device_text which = 0; which <= WEIR_DEVICE_UUID; which++)
            ASSERT_OK(weir_device_get_text(device, which, &text));
        ASSERT_OK(weir_peer_query(device, !device, &answer));
    }
    ASSERT_OK(weir_shutdown());
    ASSERT(!test_double()->was_used[0] && !test_double()->was_used[1]);
}

static void use_device_one(void *data)
{
    (void)data;
    ASSERT_OK(weir_device_set(1));
    scenario_run(&(struct scenario){.device = 1, .peer = 1});
}

/* A thread that has chosen no device works on handles alone, and so do weir's own threads. */
static void use_handles_of_device_one(void *data)
{
    const size_t size = 32 * MIB;
    weir_stream stream = test_stream(1, 0);
    char *pageable = calloc(1, size);
    void *block;

    (void)data;
    ASSERT_OK(weir_upload_async(pageable, size, stream, &block));
    ASSERT_OK(weir_memcpy_async(pageable, block, size, stream));
    ASSERT_OK(weir_free_async(block, stream));
    ASSERT_OK(weir_free(test_alloc(1, WEIR_MEMORY_PINNED, KIB)));
    ASSERT_OK(weir_stream_destroy(stream));
    free(pageable);
}

TEST(neighbour, using_device_one_leaves_device_zero_alone, NEEDS_DOUBLE)
{
    setenv("WEIR_COPY_THREADS", "2", 1);
    test_on_thread(use_device_one, NULL);
    test_on_thread(use_handles_of_device_one, NULL);
    ASSERT_OK(weir_shutdown());
    ASSERT(!test_double()->was_used[0] && test_double()->was_used[1]);
    ASSERT_EQ(test_double()->live_objects, 0);
}

/* The scenario checks the current device and HIP's slot after each call. */
TEST(neighbour, no_call_changes_the_threads_state, NEEDS_DOUBLE)
{
    for (int current = 0; current < DOUBLE_DEVICES; current++) {
        ASSERT_VENDOR_OK(test_vendor()->device_set(current));
        for (int device = 0; device < DOUBLE_DEVICES; device++)
            scenario_run(&(struct scenario){.device = device, .peer = !device});
    }
}

TEST(neighbour, on_rocm_7_the_programs_unread_error_stays, NEEDS_HIP_DOUBLE)
{
    const weir_dim3 one = {1, 1, 1};
    weir_pointer_info info;
    struct test_hold hold;
    char pageable[KIB];
    int64_t value;

    test_double()->rocm = 700;
    test_double()->has_peers = true;
    int error = call_vendor("hipSetDevice", DOUBLE_DEVICES);
    ASSERT(error != 0);

    weir_stream stream = test_stream(1, 0);
    weir_event event = test_event(0);
    weir_kernel kernel = test_kernel(1, "void k()", "k");
    void *memory = test_alloc(1, WEIR_MEMORY_DEVICE, KIB);
    ASSERT_OK(weir_device_get_attr(0, WEIR_DEVICE_COPY_ENGINES, &value));
    ASSERT_OK(weir_pointer_query(pageable, &info));
    ASSERT_OK(weir_memcpy(pageable, memory, KIB));
    for (int i = 0; i < 2; i++)
        ASSERT_OK(weir_peer_enable(0, 1));
    test_hold(&hold, stream);
    ASSERT_OK(weir_memset_async(memory, 0, KIB, stream));
    ASSERT_OK(weir_launch(kernel, one, one, 0, NULL, stream));
    ASSERT_OK(weir_event_record(event, stream));
    ASSERT_OK(weir_stream_wait_event(stream, event));
    ASSERT(!test_stream_done(stream) && !test_event_done(event));
    test_release(&hold);
    ASSERT_OK(weir_shutdown());
    ASSERT_EQ(test_double()->unread_error(), error);
}

/* With another device current, the call that puts it back would hide what a query left. */
TEST(neighbour, before_rocm_7_not_ready_is_taken_out_of_the_slot, NEEDS_HIP_DOUBLE)
{
    struct test_hold hold;

    test_double()->rocm = 604;
    weir_stream stream = test_stream(0, 0);
    weir_event event = test_event(0);
    test_hold(&hold, stream);
    ASSERT_OK(weir_event_record(event, stream));
    ASSERT(!test_stream_done(stream));
    ASSERT_EQ(test_double()->unread_error(), 0);
    ASSERT(!test_event_done(event));
    ASSERT_EQ(test_double()->unread_error(), 0);
    test_release(&hold);
}

TEST(neighbour, the_vendors_memory_is_described_from_any_device, NEEDS_DOUBLE)
{
    static const weir_memory kinds[] = {WEIR_MEMORY_DEVICE, WEIR_MEMORY_PINNED,
                                        WEIR_MEMORY_MANAGED};
    const struct vendor *vendor = test_vendor();
    const size_t size = 4 * GIB; /* its low 32 bits are zero */

    for (size_t i = 0; i < COUNT_OF(kinds) * DOUBLE_DEVICES; i++) {
        weir_memory kind = kinds[i / DOUBLE_DEVICES];
        weir_pointer_info info;
        char *memory;

        ASSERT_VENDOR_OK(vendor->device_set(1));
        ASSERT_VENDOR_OK(vendor->alloc(kind, size, (void **)&memory));
        ASSERT_VENDOR_OK(vendor->device_set((int)i % DOUBLE_DEVICES));
        ASSERT_OK(weir_pointer_query(memory + size - 1, &info));
        ASSERT_EQ(info.kind, kind);
        ASSERT_EQ(info.device, kind == WEIR_MEMORY_PINNED ? WEIR_HOST : 1);
        ASSERT_EQ(info.size, size);
        ASSERT(info.base == memory && info.device_ptr == memory + size - 1);
        ASSERT_OK(weir_free(memory));
        test_double()->check_thread();
    }
}

TEST(neighbour, a_range_that_it_registered_is_not_registered_again, NEEDS_DOUBLE)
{
    static char host[4 * KIB];
    weir_pointer_info info;

    ASSERT_VENDOR_OK(test_vendor()->device_set(0));
    ASSERT_VENDOR_OK(test_vendor()->host_register(host + KIB, KIB));
    ASSERT_OK(weir_pointer_query(host + KIB + 8, &info));
    ASSERT(info.kind == WEIR_MEMORY_PINNED && info.base == host + KIB && info.size == KIB);
    ASSERT_EQ(info.device_ptr == host + KIB + 8, test_can(NEEDS_CUDA));
    ASSERT_REFUSED(WEIR_ERR_OVERLAP, weir_host_register, host, KIB + 1);
    ASSERT_REFUSED(WEIR_ERR_OVERLAP, weir_host_register, host + 2 * KIB - 1, KIB);
    ASSERT_OK(weir_host_register(host, KIB));
}

static void survive_a_reset(void *revived)
{
    const struct vendor *vendor = test_vendor();
    weir_stream stream = test_stream(0, 0);
    weir_stream elsewhere = test_stream(1, 0);
    weir_event event = test_event(0);
    void *memory = test_alloc(0, WEIR_MEMORY_DEVICE, KIB);
    weir_kernel kernel = test_kernel(0, "void k()", "k");
    const weir_dim3 one = {1, 1, 1};
    void *theirs = NULL;
    void *block;
    bool done;

    ASSERT_OK(weir_device_set(0));
    ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, KIB, stream, &block));
    ASSERT_OK(weir_event_record(event, stream));
    ASSERT_VENDOR_OK(call_vendor("cuDevicePrimaryCtxReset_v2", 0));
    if (*(bool *)revived) {
        ASSERT_VENDOR_OK(vendor->device_set(0));
        ASSERT_VENDOR_OK(vendor->alloc(WEIR_MEMORY_DEVICE, KIB, &theirs));
    }

    LOST(weir_stream_sync, stream);
    ASSERT_MESSAGE("other code has reset device 0");
    LOST(weir_event_query, event, &done);
    LOST(weir_memset_async, memory, 0, KIB, stream);
    LOST(weir_launch, kernel, one, one, 0, NULL, stream);
    LOST(weir_malloc, 0, WEIR_MEMORY_DEVICE, KIB, &block);
    LOST(weir_device_set, 0);
    LOST(weir_free, memory);
    ASSERT_OK(weir_stream_sync(elsewhere));
    LOST(weir_shutdown, );

    scenario_run(&(struct scenario){.device = 0, .peer = 1});
    if (theirs)
        ASSERT_VENDOR_OK(vendor->release(WEIR_MEMORY_DEVICE, theirs));
}

TEST(neighbour, after_its_reset_of_a_cuda_device_weir_says_so_and_can_restart, NEEDS_CUDA_DOUBLE)
{
    test_expect_exit(survive_a_reset, &(bool){false});
    test_expect_exit(survive_a_reset, &(bool){true});
}

/* HIP gives no sign of a reset, so the program must shut weir down first. */
TEST(neighbour, it_may_reset_a_hip_device_between_runs, NEEDS_HIP_DOUBLE)
{
    int (*reset)(void) = (int (*)(void))test_double_symbol("hipDeviceReset");

    for (int run = 0; run < 2; run++) {
        scenario_run(&(struct scenario){.device = 0, .peer = 1});
        ASSERT_OK(weir_shutdown());
        ASSERT_VENDOR_OK(reset());
    }
}

static void reset_and_exit(void *data)
{
    int (*reset_hip)(void) = (int (*)(void))test_double_symbol("hipDeviceReset");
    weir_stream stream = test_stream(0, 0);
    void *block = NULL;

    (void)data;
    ASSERT_OK(weir_upload_async("bytes", 5, stream, &block));
    ASSERT_OK(weir_free_async(block, stream));
    ASSERT_VENDOR_OK(reset_hip ? reset_hip() : call_vendor("cuDevicePrimaryCtxReset_v2", 0));
}

TEST(neighbour, a_program_may_end_with_a_reset, NEEDS_DOUBLE)
{
    test_expect_exit(reset_and_exit, NULL);
}
