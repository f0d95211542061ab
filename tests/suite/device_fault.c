/* Life after a kernel has faulted. */
#include "tests/support/harness.h"

#include <signal.h>
#include <stdatomic.h>

#define NEEDS_A_FAULT (NEEDS_GPU | NEEDS_FAULTS | NEEDS_UNCHECKED)
#define FAULT(...) ASSERT_REFUSED(WEIR_ERR_DEVICE_FAULT, __VA_ARGS__)
/* For calls that need not reach the vendor, and for clean-up. */
#define OK_OR_FAULT(call) expect_ok_or_fault((call), #call)

static void expect_ok_or_fault(weir_status status, const char *call)
{
    ASSERT_MSG(status == WEIR_OK || status == WEIR_ERR_DEVICE_FAULT, "%s gave %s: %s", call,
               weir_status_name(status), weir_error_message());
}

static weir_kernel compile_store(void)
{
    return test_kernel(0, "extern \"C\" __global__ void store(int *to) { *to = 1; }", "store");
}

static weir_status store_to_nowhere(weir_kernel store, weir_stream stream)
{
    const weir_dim3 one = {1, 1, 1};
    void *nowhere = (void *)(uintptr_t)16;

    return weir_launch(store, one, one, 0, (void *[]){&nowhere}, stream);
}

static void fault_and_go_on(void *data)
{
    static atomic_int calls;
    weir_kernel store = compile_store();
    weir_stream stream = test_stream(0, 0);
    weir_stream other = test_stream(0, WEIR_STREAM_NONBLOCKING);
    weir_event event = test_event(0);
    void *memory = test_alloc(0, WEIR_MEMORY_DEVICE, KIB);
    char pageable[KIB] = {0};
    void *block;
    bool done;

    (void)data;
    ASSERT_OK(weir_upload_async(pageable, KIB, stream, &block));
    ASSERT_OK(store_to_nowhere(store, stream));
    OK_OR_FAULT(weir_stream_callback(stream, test_count, &calls));
    OK_OR_FAULT(weir_stream_defer(stream, test_count, &calls));
    OK_OR_FAULT(weir_free_async(block, stream));
    OK_OR_FAULT(weir_event_record(event, stream));

    FAULT(weir_stream_sync, stream);
    ASSERT(weir_error_native() != 0);
    FAULT(weir_stream_query, other, &done);
    FAULT(weir_device_sync, 0);
    FAULT(weir_event_record, event, other);
    FAULT(weir_memset_async, memory, 0, KIB, other);
    FAULT(weir_memcpy, pageable, memory, KIB);
    FAULT(weir_memcpy, memory, pageable, KIB);
    FAULT(weir_malloc, 0, WEIR_MEMORY_DEVICE, KIB, &block);
    FAULT(weir_malloc_async, WEIR_MEMORY_DEVICE, 64 * MIB, other, &block);
    ASSERT_STATUS(store_to_nowhere(store, other), WEIR_ERR_DEVICE_FAULT);

    OK_OR_FAULT(weir_event_sync(event));
    OK_OR_FAULT(weir_pool_trim(0, WEIR_MEMORY_PINNED, 0));
    OK_OR_FAULT(weir_free(memory));
    OK_OR_FAULT(weir_event_destroy(event));
    OK_OR_FAULT(weir_stream_destroy(stream));
    OK_OR_FAULT(weir_shutdown());
}

static void fault_while_blocking(void *data)
{
    (void)data;
    setenv("WEIR_LAUNCH_BLOCKING", "1", 1);
    ASSERT_STATUS(store_to_nowhere(compile_store(), test_stream(0, 0)), WEIR_ERR_DEVICE_FAULT);
    ASSERT_MESSAGE("weir_launch");
}

static void expect_normal_exit(void (*fn)(void *data))
{
    struct test_child child = test_in_child(fn, NULL);
    const char *arch;

    if (child.exit_code == 128 + SIGABRT) {
        ASSERT_OK(weir_device_get_text(0, WEIR_DEVICE_ARCH, &arch));
        if (strncmp(arch, "gfx", 3) == 0)
            test_skip("this ROCm ends the process at a fault");
    }
    ASSERT_MSG(child.exit_code == 0, "exit code %d: %s", child.exit_code, child.output);
}

TEST(device_fault, later_calls_say_so_and_the_process_can_exit, NEEDS_A_FAULT)
{
    expect_normal_exit(fault_and_go_on);
}

TEST(device_fault, launch_blocking_shows_it_at_its_call, NEEDS_A_FAULT)
{
    expect_normal_exit(fault_while_blocking);
}

TEST(device_fault, the_other_devices_go_on, NEEDS_HOST)
{
    const weir_dim3 one = {1, 1, 1};

    setenv("WEIR_HOST_DEVICES", "2", 1);
    weir_kernel trap = test_kernel(0, "extern \"C\" __global__ void trap() { __trap(); }", "trap");
    weir_stream lost = test_stream(0, 0);
    weir_stream sound = test_stream(1, 0);
    void *memory = test_alloc(1, WEIR_MEMORY_PINNED, KIB);

    ASSERT_OK(weir_launch(trap, one, one, 0, NULL, lost));
    FAULT(weir_stream_sync, lost);
    FAULT(weir_memset_async, memory, 1, KIB, lost);
    ASSERT_OK(weir_memset_async(memory, 2, KIB, sound));
    ASSERT_OK(weir_device_sync(1));
    ASSERT_BYTES(memory, 2, KIB);
    ASSERT_STATUS(weir_shutdown(), WEIR_ERR_DEVICE_FAULT);
}
