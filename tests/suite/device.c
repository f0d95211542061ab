/* Counting, choosing, describing and waiting for devices (R2). */
#include "tests/support/relay.h"

static int64_t attribute(int device, weir_device_attr attr)
{
    int64_t value = INT64_MIN;

    ASSERT_OK(weir_device_get_attr(device, attr, &value));
    return value;
}

static const char *text_of(int device, weir_device_text which)
{
    const char *text = NULL;

    ASSERT_OK(weir_device_get_text(device, which, &text));
    ASSERT(text && *text);
    return text;
}

static int current_device(void)
{
    int device = -1;

    ASSERT_OK(weir_device_get(&device));
    return device;
}

static void check_attributes(int device)
{
    static const weir_device_attr yes_or_no[] = {
        WEIR_DEVICE_CONCURRENT_KERNELS, WEIR_DEVICE_MAPS_HOST_MEMORY, WEIR_DEVICE_MANAGED_MEMORY,
        WEIR_DEVICE_INTEGRATED, WEIR_DEVICE_CONCURRENT_MANAGED};
    int64_t warp = attribute(device, WEIR_DEVICE_WARP_SIZE);
    int64_t block = attribute(device, WEIR_DEVICE_MAX_BLOCK_THREADS);
    int64_t mode = attribute(device, WEIR_DEVICE_COMPUTE_MODE);

    ASSERT(warp == 32 || warp == 64);
    ASSERT(block >= 256 && block % warp == 0);
    ASSERT(mode >= 0 && mode <= 2);
    ASSERT(attribute(device, WEIR_DEVICE_COMPUTE_UNITS) >= 1);
    ASSERT(attribute(device, WEIR_DEVICE_MAX_UNIT_THREADS) >= block);
    ASSERT(attribute(device, WEIR_DEVICE_MAX_SHARED_BYTES) >= (int64_t)(48 * KIB));
    ASSERT(attribute(device, WEIR_DEVICE_COPY_ENGINES) >= 0);
    ASSERT(attribute(device, WEIR_DEVICE_NUMA_NODE) >= -1);
    for (int axis = 0; axis < 3; axis++) {
        int64_t threads = attribute(device, (weir_device_attr)(WEIR_DEVICE_MAX_BLOCK_X + axis));
        ASSERT(threads >= 64 && threads <= block);
        ASSERT(attribute(device, (weir_device_attr)(WEIR_DEVICE_MAX_GRID_X + axis)) >= 65535);
    }
    for (size_t i = 0; i < COUNT_OF(yes_or_no); i++)
        ASSERT((attribute(device, yes_or_no[i]) & ~1) == 0);
}

TEST(device, every_device_describes_itself, NEEDS_NOTHING)
{
    for (int device = 0; device < test_machine.devices; device++) {
        const char *name = text_of(device, WEIR_DEVICE_NAME);
        const char *copy = test_format("%s", name);
        const char *arch = text_of(device, WEIR_DEVICE_ARCH);

        check_attributes(device);
        ASSERT(test_machine.host || strncmp(arch, "sm_", 3) == 0 || strncmp(arch, "gfx", 3) == 0);
        ASSERT_CONTAINS(text_of(device, WEIR_DEVICE_PCI_BUS_ID), ":");
        for (int other = 0; other < device; other++)
            ck_assert_str_ne(text_of(device, WEIR_DEVICE_UUID), text_of(other, WEIR_DEVICE_UUID));
        ASSERT(strlen(text_of(device, WEIR_DEVICE_UUID)) >= 16);
        ck_assert_str_eq(name, copy);
    }
}

TEST(device, memory_and_limits_are_reported, NEEDS_NOTHING)
{
    static const struct {
        weir_limit limit;
        size_t value;
    } wanted[] = {{WEIR_LIMIT_STACK_BYTES, 4 * KIB}, {WEIR_LIMIT_HEAP_BYTES, 16 * MIB}};
    size_t free_bytes = 0;
    size_t total_bytes = 0;

    ASSERT_OK(weir_device_memory(0, &free_bytes, &total_bytes));
    ASSERT(free_bytes > 0 && free_bytes <= total_bytes);
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        size_t value = 0;
        weir_status status = weir_device_set_limit(0, wanted[i].limit, wanted[i].value);

        if (status == WEIR_ERR_UNSUPPORTED && test_can(NEEDS_HIP))
            continue;
        ASSERT_OK(status);
        ASSERT_OK(weir_device_get_limit(0, wanted[i].limit, &value));
        ASSERT(value >= wanted[i].value && value <= 2 * wanted[i].value);
    }
}

static void start_on_device_zero(void *data)
{
    (void)data;
    ASSERT_EQ(current_device(), 0);
    ASSERT_OK(weir_device_set(0));
}

TEST(device, each_thread_has_its_own_current_device, NEEDS_TWO_DEVICES)
{
    int device = -1;

    ASSERT_EQ(current_device(), 0);
    ASSERT_OK(weir_device_set(1));
    test_on_thread(start_on_device_zero, NULL);
    ASSERT_REFUSED(WEIR_ERR_INVALID_DEVICE, weir_device_set, test_machine.devices);
    ASSERT_EQ(current_device(), 1);
    ASSERT_OK(weir_stream_device(NULL, &device));
    ASSERT_EQ(device, 1);
}

TEST(device, handles_carry_their_device_and_leave_the_current_one, NEEDS_TWO_DEVICES)
{
    weir_stream stream = test_stream(1, 0);
    weir_event event = test_event(0);
    weir_pointer_info info;
    void *block;
    int device = -1;

    ASSERT_OK(weir_stream_device(stream, &device));
    ASSERT_EQ(device, 1);
    ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, KIB, stream, &block));
    ASSERT_OK(weir_pointer_query(block, &info));
    ASSERT_EQ(info.device, 1);
    ASSERT_OK(weir_memset_async(block, 7, KIB, stream));
    ASSERT_OK(weir_event_record(event, stream));
    ASSERT_OK(weir_event_sync(event));
    ASSERT_BYTES(block, 7, KIB);
    ASSERT_OK(weir_free(block));
    ASSERT_OK(weir_stream_destroy(stream));
    ASSERT_EQ(current_device(), 0);
}

static void sync_device_zero(void *release)
{
    ASSERT_OK(weir_device_sync(0));
    ASSERT(test_released_by_now(release));
}

TEST(device, sync_covers_the_streams_of_every_thread, NEEDS_NOTHING)
{
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING | WEIR_STREAM_EXCLUSIVE);
    struct test_delayed_release release;
    struct relay relay;

    relay_init(&relay, 0);
    relay_write(&relay, stream);
    relay_read(&relay, stream);
    test_release_soon(&release, &relay.hold);
    test_on_thread(sync_device_zero, &release);
    ASSERT_BYTES(relay.seen, relay.value, RELAY_BYTES);
}

TEST(device, sync_leaves_other_devices_out, NEEDS_TWO_DEVICES)
{
    weir_stream stream = test_stream(1, 0);
    struct relay relay;

    ASSERT_OK(weir_device_sync(0));
    relay_init(&relay, 1);
    relay_write(&relay, stream);
    ASSERT_OK(weir_device_sync(0));
    ASSERT(!test_stream_done(stream));
    relay_finish(&relay);
}

TEST(device, peer_access_can_be_enabled_twice, NEEDS_TWO_DEVICES)
{
    for (int device = 0; device < 2; device++) {
        bool can_access = false;

        ASSERT_OK(weir_peer_query(device, 1 - device, &can_access));
        weir_status want = can_access ? WEIR_OK : WEIR_ERR_UNSUPPORTED;
        ASSERT_STATUS(weir_peer_enable(device, 1 - device), want);
        ASSERT_STATUS(weir_peer_enable(device, 1 - device), want);
        ASSERT_EQ(current_device(), 0);
    }
}
