/* The current device and context, which weir shares with the vendor (R2). */
#include "tests/support/harness.h"

/* Of the CUDA driver, whose header a build for another backend lacks. */
struct contexts {
    int (*create)(void **context, unsigned flags, int device);
    int (*destroy)(void *context);
    int (*get_current)(void **context);
    int (*retain_primary)(void **context, int device);
    int (*primary_state)(int device, unsigned *flags, int *active);
    int (*of_stream)(void *stream, void **context);
};

static void find(const char *name, void *function)
{
    void *address = test_vendor()->symbol(name);

    if (!address)
        test_skip(test_format("the vendor's library has no %s", name));
    memcpy(function, &address, sizeof(address));
}

static struct contexts find_context_calls(void)
{
    struct contexts calls;

    find("cuCtxCreate_v2", &calls.create);
    find("cuCtxDestroy_v2", &calls.destroy);
    find("cuCtxGetCurrent", &calls.get_current);
    find("cuDevicePrimaryCtxRetain", &calls.retain_primary);
    find("cuDevicePrimaryCtxGetState", &calls.primary_state);
    find("cuStreamGetCtx", &calls.of_stream);
    return calls;
}

static bool primary_is_active(const struct contexts *calls, int device)
{
    unsigned flags;
    int active = -1;

    ASSERT_VENDOR_OK(calls->primary_state(device, &flags, &active));
    return active;
}

static void *context_of(const struct contexts *calls, weir_stream stream)
{
    void *native;
    void *context;

    ASSERT_OK(weir_stream_native(stream, &native));
    ASSERT_VENDOR_OK(calls->of_stream(native, &context));
    return context;
}

static int vendors_device(void)
{
    int device = -2;

    ASSERT_VENDOR_OK(test_vendor()->device_get(&device));
    return device;
}

/* Succeeds and fails in calls of every family, all on `device`. */
static void work_on(int device)
{
    char pageable[KIB] = {1};
    weir_stream stream = test_stream(device, 0);
    weir_event event = test_event(WEIR_EVENT_TIMING);
    void *pinned = test_alloc(device, WEIR_MEMORY_PINNED, KIB);
    weir_stream null_stream;
    size_t free_bytes;
    size_t total_bytes;
    void *block;

    ASSERT_OK(weir_stream_null(device, &null_stream));
    ASSERT_OK(weir_upload_async(pageable, KIB, stream, &block));
    ASSERT_OK(weir_memcpy_async(pinned, block, KIB, null_stream));
    ASSERT_OK(weir_memset2d_async(block, 32, 0, 8, 16, stream));
    ASSERT_OK(weir_memcpy_async(pageable, block, KIB, stream));
    ASSERT_OK(weir_event_record(event, stream));
    ASSERT_OK(weir_stream_sync(stream));
    ASSERT(test_event_done(event));
    ASSERT_OK(weir_event_record(event, null_stream));
    ASSERT_OK(weir_event_sync(event));
    ASSERT_OK(weir_free_async(block, stream));
    ASSERT_OK(weir_device_memory(device, &free_bytes, &total_bytes));
    ASSERT_STATUS(weir_malloc(device, WEIR_MEMORY_DEVICE, 2 * total_bytes, &block),
                  WEIR_ERR_OUT_OF_MEMORY);
    ASSERT_OK(weir_pool_trim(device, WEIR_MEMORY_DEVICE, 0));
    ASSERT_OK(weir_thread_sync(device));
    ASSERT_OK(weir_device_sync(device));
    ASSERT_OK(weir_free(pinned));
    ASSERT_OK(weir_event_destroy(event));
    ASSERT_OK(weir_stream_destroy(stream));
}

TEST(context, the_current_device_is_shared_in_both_directions, NEEDS_VENDOR)
{
    for (int device = test_machine.devices - 1; device >= 0; device--) {
        ASSERT_OK(weir_device_set(device));
        ASSERT_EQ(vendors_device(), device);
    }
    for (int device = test_machine.devices - 1; device >= 0; device--) {
        int current = -1;

        ASSERT_VENDOR_OK(test_vendor()->device_set(device));
        ASSERT_OK(weir_device_get(&current));
        ASSERT_EQ(current, device);
        ASSERT_OK(weir_stream_device(NULL, &current));
        ASSERT_EQ(current, device);
    }
}

static void work_without_choosing(void *data)
{
    int before = vendors_device();

    (void)data;
    work_on(test_machine.devices - 1);
    ASSERT_OK(weir_stream_sync(NULL));
    ASSERT_EQ(vendors_device(), before);
}

TEST(context, no_other_call_changes_the_current_device, NEEDS_VENDOR)
{
    work_without_choosing(NULL);
    test_on_thread(work_without_choosing, NULL);
    for (int current = 0; current < test_machine.devices; current++) {
        ASSERT_VENDOR_OK(test_vendor()->device_set(current));
        for (int device = 0; device < test_machine.devices; device++) {
            work_on(device);
            ASSERT_EQ(vendors_device(), current);
        }
    }
    ASSERT_OK(weir_shutdown());
    ASSERT_EQ(vendors_device(), test_machine.devices - 1);
}

TEST(context, questions_create_none_and_work_only_the_primary_one_needed, NEEDS_CUDA)
{
    struct contexts calls = find_context_calls();
    int last = test_machine.devices - 1;
    weir_pointer_info info;
    const char *text;
    int64_t value;
    void *primary;
    int number;

    ASSERT_OK(weir_device_count(&number));
    ASSERT_OK(weir_device_get(&number));
    ASSERT_OK(weir_pointer_query(&calls, &info));
    for (int device = 0; device <= last; device++) {
        for (weir_device_attr attr = 0; attr <= WEIR_DEVICE_MAX_GRID_Z; attr++)
            ASSERT_OK(weir_device_get_attr(device, attr, &value));
        for (weir_device_text which = 0; which <= WEIR_DEVICE_UUID; which++)
            ASSERT_OK(weir_device_get_text(device, which, &text));
        ASSERT(!primary_is_active(&calls, device));
    }

    work_on(last);
    for (int device = 0; device <= last; device++)
        ASSERT_EQ(primary_is_active(&calls, device), device == last);
    ASSERT_VENDOR_OK(calls.retain_primary(&primary, last));
    ASSERT(context_of(&calls, test_stream(last, 0)) == primary);
}

static void work_on_device_zero(void *data)
{
    (void)data;
    work_on(0);
}

TEST(context, the_callers_own_is_shared_and_never_destroyed, NEEDS_CUDA)
{
    struct contexts calls = find_context_calls();
    void *own;
    void *current;
    void *memory;

    ASSERT_VENDOR_OK(calls.create(&own, 0, 0));
    work_on(0);
    test_on_thread(work_on_device_zero, NULL);
    ASSERT(context_of(&calls, test_stream(0, 0)) == own);
    ASSERT(!primary_is_active(&calls, 0));
    ASSERT_OK(weir_shutdown());
    ASSERT_VENDOR_OK(calls.get_current(&current));
    ASSERT(current == own);
    ASSERT_VENDOR_OK(test_vendor()->alloc(WEIR_MEMORY_DEVICE, KIB, &memory));
    ASSERT_VENDOR_OK(test_vendor()->release(WEIR_MEMORY_DEVICE, memory));
    ASSERT_VENDOR_OK(calls.destroy(own));
}

TEST(context, one_made_current_later_stays_current_and_unused, NEEDS_CUDA)
{
    struct contexts calls = find_context_calls();
    void *first = context_of(&calls, test_stream(0, 0));
    void *later;
    void *current;

    ASSERT_VENDOR_OK(calls.create(&later, 0, 0));
    work_on(0);
    ASSERT(context_of(&calls, test_stream(0, WEIR_STREAM_HIGH_PRIORITY)) == first);
    ASSERT_VENDOR_OK(calls.get_current(&current));
    ASSERT(current == later);
    ASSERT_VENDOR_OK(calls.destroy(later));
}

TEST(context, shutdown_leaves_the_vendors_memory_alone, NEEDS_VENDOR)
{
    const struct vendor *vendor = test_vendor();
    void *memory;

    ASSERT_VENDOR_OK(vendor->device_set(0));
    ASSERT_VENDOR_OK(vendor->alloc(WEIR_MEMORY_DEVICE, KIB, &memory));
    ASSERT_OK(weir_memset(memory, 3, KIB));
    ASSERT_OK(weir_shutdown());
    ASSERT_BYTES(memory, 3, KIB);
    ASSERT_VENDOR_OK(vendor->release(WEIR_MEMORY_DEVICE, memory));
}
