/* The doubles themselves: the traps that both have fire, and their streams behave as a GPU's. */
#include "double.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static const struct vendor *on_device(int device)
{
    ASSERT_VENDOR_OK(test_vendor()->device_set(device));
    return test_vendor();
}

static void *new_stream(int device, bool nonblocking)
{
    void *stream;

    ASSERT_VENDOR_OK(on_device(device)->stream_create(nonblocking, &stream));
    return stream;
}

static char *new_memory(int device, weir_memory kind)
{
    void *memory;

    ASSERT_VENDOR_OK(on_device(device)->alloc(kind, KIB, &memory));
    return memory;
}

static void await_release(void *released)
{
    while (*(atomic_int *)released == 0)
        test_sleep_ms(1);
}

static void use_the_wrong_device(void *data)
{
    void *stream = new_stream(1, false);
    char *memory = new_memory(1, WEIR_MEMORY_DEVICE);

    (void)data;
    on_device(0)->set(memory, 0, KIB, stream);
}

static void use_a_destroyed_stream(void *data)
{
    void *stream = new_stream(0, false);

    (void)data;
    ASSERT_VENDOR_OK(test_vendor()->stream_destroy(stream));
    test_vendor()->stream_query(stream);
}

static void mix_up_handles(void *data)
{
    (void)data;
    on_device(0)->event_query(new_stream(0, false));
}

static void copy_with_overlap(void *data)
{
    char *memory = new_memory(0, WEIR_MEMORY_DEVICE);

    (void)data;
    test_vendor()->copy(memory + 1, memory, 8, NULL);
}

static void fill_another_device(void *data)
{
    char *memory = new_memory(1, WEIR_MEMORY_DEVICE);

    (void)data;
    on_device(0)->set(memory, 0, KIB, NULL);
}

static void free_what_another_device_uses(void *data)
{
    static atomic_int never;
    char *pinned = new_memory(0, WEIR_MEMORY_PINNED);

    (void)data;
    ASSERT_VENDOR_OK(on_device(1)->stream_callback(NULL, await_release, &never));
    ASSERT_VENDOR_OK(test_vendor()->set(pinned, 0, KIB, NULL));
    test_vendor()->release(WEIR_MEMORY_PINNED, pinned);
}

static void sync_device(void *data)
{
    (void)data;
    test_vendor()->device_sync();
}

static void call_inside_a_callback(void *data)
{
    ASSERT_VENDOR_OK(on_device(0)->stream_callback(NULL, sync_device, NULL));
    sync_device(data);
}

static void sync_at_exit(void)
{
    sync_device(NULL);
}

static void call_after_teardown(void *data)
{
    (void)data;
    ASSERT_EQ(atexit(sync_at_exit), 0);
    on_device(0);
}

TEST(trap, those_of_both_vendors_fire, NEEDS_DOUBLE)
{
    test_expect_trap(use_the_wrong_device, "device 0 is current");
    test_expect_trap(use_a_destroyed_stream, "was destroyed");
    test_expect_trap(mix_up_handles, "of another type");
    test_expect_trap(copy_with_overlap, "overlap");
    test_expect_trap(fill_another_device, "cannot reach");
    test_expect_trap(free_what_another_device_uses, "pending work still uses");
    test_expect_trap(call_inside_a_callback, "inside a stream callback");
    test_expect_trap(call_after_teardown, "exit handler");
    on_device(0);
    test_expect_trap(sync_device, "forked");
}

static void touch_device_memory(void *data)
{
    (void)data;
    *(volatile char *)new_memory(0, WEIR_MEMORY_DEVICE) = 1;
    _exit(0);
}

TEST(trap, the_host_cannot_touch_device_memory, NEEDS_DOUBLE | NEEDS_PLAIN_HEAP)
{
    ASSERT_EQ(test_in_child(touch_device_memory, NULL).exit_code, 128 + SIGSEGV);
}

TEST(trap, streams_are_asynchronous_and_follow_the_legacy_rule, NEEDS_DOUBLE)
{
    const struct vendor *vendor = test_vendor();
    void *held = new_stream(0, false);
    void *blocking = new_stream(0, false);
    void *nonblocking = new_stream(0, true);
    volatile char *bytes = new_memory(0, WEIR_MEMORY_PINNED);
    atomic_int released = 0;

    bytes[0] = bytes[1] = bytes[2] = 0;
    ASSERT_VENDOR_OK(vendor->stream_callback(held, await_release, &released));
    ASSERT_EQ(vendor->stream_query(NULL), VENDOR_NOT_READY);
    ASSERT_VENDOR_OK(vendor->set((char *)bytes, 1, 2, NULL));
    ASSERT_VENDOR_OK(vendor->stream_query(blocking));
    ASSERT_VENDOR_OK(vendor->set((char *)bytes + 1, 2, 1, blocking));
    ASSERT_VENDOR_OK(vendor->set((char *)bytes + 2, 3, 1, nonblocking));
    ASSERT_VENDOR_OK(vendor->stream_sync(nonblocking));
    ASSERT(bytes[0] == 0 && bytes[1] == 0 && bytes[2] == 3);
    released = 1;
    ASSERT_VENDOR_OK(vendor->stream_sync(NULL));
    ASSERT(bytes[0] == 1 && bytes[1] == 2);
}

TEST(trap, a_failed_call_does_nothing_and_live_objects_are_counted, NEEDS_DOUBLE)
{
    const struct vendor *vendor = on_device(0);
    long before = test_double()->live_objects;
    void *stream;

    ASSERT_VENDOR_OK(vendor->stream_create(false, &stream));
    test_double_fail(NULL, VENDOR_UNKNOWN);
    ASSERT_EQ(vendor->stream_destroy(stream), VENDOR_UNKNOWN);
    ASSERT_EQ(test_double()->live_objects, before + 1);
    ASSERT_VENDOR_OK(vendor->stream_destroy(stream));
    ASSERT_EQ(test_double()->live_objects, before);
}
