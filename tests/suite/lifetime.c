/* Loading, forking and exiting (R11). */
#include "tests/support/every_call.h"

#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

/* What a program's static objects might hold. */
static struct {
    weir_stream stream;
    weir_event event;
    weir_module module;
    void *device_memory, *pinned_memory, *block;
    char registered[4096];
    bool release_in_destructor;
} held;

static void expect_quiet_success(void (*fn)(void *data), const char *output)
{
    unsetenv("WEIR_LOG");
    struct test_child child = test_in_child(fn, NULL);

    ASSERT_MSG(child.exit_code == 0, "exit code %d: %s", child.exit_code, child.output);
    if (test_machine.checked) /* which may add its summary */
        ASSERT_CONTAINS(child.output, output);
    else
        ck_assert_str_eq(child.output, output);
}

static void acquire(void)
{
    held.stream = test_stream(0, WEIR_STREAM_EXCLUSIVE);
    held.event = test_event(0);
    held.device_memory = test_alloc(0, WEIR_MEMORY_DEVICE, MIB);
    held.pinned_memory = test_alloc(0, WEIR_MEMORY_PINNED, MIB);
    if (test_can(NEEDS_KERNELS))
        held.module = test_module(0, "extern \"C\" __global__ void nothing() {}", NULL);
    ASSERT_OK(weir_host_register(held.registered, sizeof(held.registered)));
    ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, MIB, held.stream, &held.block));
    ASSERT_OK(weir_memset_async(held.block, 1, MIB, held.stream));
    ASSERT_OK(weir_memcpy_async(held.pinned_memory, held.block, MIB, held.stream));
    ASSERT_OK(weir_event_record(held.event, held.stream));
}

static void release(void)
{
    ASSERT_OK(weir_free_async(held.block, held.stream));
    ASSERT_OK(weir_event_destroy(held.event));
    ASSERT_OK(weir_stream_destroy(held.stream));
    ASSERT_OK(weir_host_unregister(held.registered));
    ASSERT_OK(weir_module_unload(held.module));
    ASSERT_OK(weir_free(held.pinned_memory));
    ASSERT_OK(weir_free(held.device_memory));
    ASSERT_OK(weir_shutdown());
    (void)fputs("released", stdout);
}

/* Handlers run last in, first out, so this one runs after the vendor's own. */
static void register_handler_first(void *data)
{
    (void)data;
    ASSERT_EQ(atexit(release), 0);
    acquire();
}

static void register_handler_last(void *data)
{
    (void)data;
    acquire();
    ASSERT_EQ(atexit(release), 0);
}

__attribute__((destructor)) static void static_destructor(void)
{
    if (held.release_in_destructor)
        release();
}

static void leave_to_destructor(void *data)
{
    (void)data;
    acquire();
    held.release_in_destructor = true;
}

TEST(lifetime, frees_and_destroys_at_exit_are_safe_and_quiet, NEEDS_NOTHING)
{
    expect_quiet_success(register_handler_first, "released");
    expect_quiet_success(register_handler_last, "released");
    expect_quiet_success(leave_to_destructor, "released");
}

static void nap(void *unused)
{
    (void)unused;
    test_sleep_ms(200);
}

static void destroy_and_read(void)
{
    ASSERT_OK(weir_stream_destroy(held.stream));
    (void)printf("%d", held.registered[sizeof(held.registered) - 1]);
    ASSERT_OK(weir_host_unregister(held.registered));
}

static void exit_before_a_download(void *data)
{
    (void)data;
    ASSERT_EQ(atexit(destroy_and_read), 0);
    acquire();
    ASSERT_OK(weir_stream_callback(held.stream, nap, NULL));
    ASSERT_OK(weir_memcpy_async(held.registered, held.block, sizeof(held.registered), held.stream));
}

TEST(lifetime, a_destroy_at_exit_waits_for_the_work, NEEDS_NOTHING)
{
    expect_quiet_success(exit_before_a_download, "1");
}

static void never_return(void *unused)
{
    (void)unused;
    for (;;)
        pause();
}

static void exit_beside_endless_work(void *data)
{
    (void)data;
    ASSERT_OK(weir_stream_callback(NULL, never_return, NULL));
}

TEST(lifetime, work_that_never_ends_does_not_keep_the_process, NEEDS_HOST | NEEDS_HEAVY)
{
    expect_quiet_success(exit_beside_endless_work, "");
}

static void exit_only_this_thread(void *data)
{
    (void)data;
    acquire();
    void *pageable = test_alloc(0, WEIR_MEMORY_PAGEABLE, MIB);
    ASSERT_OK(weir_memcpy(pageable, held.device_memory, MIB)); /* starts the copy threads */
    test_free(pageable);
    pthread_exit(NULL);
}

TEST(lifetime, the_process_ends_with_its_own_last_thread, NEEDS_HOST | NEEDS_NO_TSAN)
{
    expect_quiet_success(exit_only_this_thread, "");
}

static void *wait_while_cancelled(void *finished)
{
    char byte = 0;

    ASSERT_EQ(pthread_cancel(pthread_self()), 0);
    weir_status synced = weir_stream_sync(held.stream);
    weir_status napped = weir_stream_callback(held.stream, nap, NULL);
    weir_status copied = weir_memcpy_async(&byte, held.device_memory, 1, held.stream);
    *(bool *)finished = synced == WEIR_OK && napped == WEIR_OK && copied == WEIR_OK;
    pthread_testcancel();
    return NULL;
}

TEST(lifetime, a_cancelled_thread_finishes_its_calls_first, NEEDS_NOTHING)
{
    bool finished = false;
    pthread_t thread;
    void *result;

    held.stream = test_stream(0, 0);
    held.device_memory = test_alloc(0, WEIR_MEMORY_DEVICE, 1);
    ASSERT_OK(weir_stream_callback(held.stream, nap, NULL));
    ASSERT_EQ(pthread_create(&thread, NULL, wait_while_cancelled, &finished), 0);
    ASSERT_EQ(pthread_join(thread, &result), 0);
    ASSERT(finished && result == PTHREAD_CANCELED);
    ASSERT_OK(weir_stream_destroy(held.stream));
}

static void *make_first_call(void *unused)
{
    int count;
    weir_status status = weir_device_count(&count);

    ASSERT(status == WEIR_OK || status == WEIR_ERR_NOT_PERMITTED);
    return unused;
}

static void call_and_leave(void *data)
{
    alarm(10);
    make_first_call(data);
    _exit(0);
}

static void fork_beside_first_call(void *delay)
{
    pthread_t thread;

    ASSERT_EQ(pthread_create(&thread, NULL, make_first_call, NULL), 0);
    for (volatile int spin = 0; spin < *(int *)delay; spin++)
        continue;
    _exit(test_in_child(call_and_leave, NULL).exit_code);
}

TEST(lifetime, a_child_forked_during_the_first_call_does_not_hang,
     NEEDS_HOST | NEEDS_PLAIN_HEAP | NEEDS_HEAVY)
{
    for (int delay = 0; delay < 200000; delay += 500)
        ASSERT_EQ(test_in_child(fork_beside_first_call, &delay).exit_code, 0);
}

static void leave_work_pending(void *data)
{
    (void)data;
    acquire();
    for (int i = 0; i < 200; i++)
        ASSERT_OK(weir_memcpy_async(held.device_memory, held.pinned_memory, MIB, held.stream));
}

TEST(lifetime, a_program_may_exit_with_everything_live_and_busy, NEEDS_NOTHING)
{
    expect_quiet_success(leave_work_pending, "");
}

static void use_and_release(void *data)
{
    (void)data;
    acquire();
    ASSERT_OK(weir_stream_sync(held.stream));
    ASSERT_BYTES(held.pinned_memory, 1, MIB);
    release();
}

static void fail_to_compile(void *unused)
{
    weir_module module;

    (void)unused;
    ASSERT_EQ(weir_module_compile(0, "no kernel", "bad.cu", NULL, &module), WEIR_ERR_COMPILE);
}

/* The second time, the built-in kernels are cached, so the compiler starts after weir has. */
TEST(lifetime, a_program_may_exit_straight_after_a_compile, NEEDS_KERNELS)
{
    expect_quiet_success(fail_to_compile, "");
    expect_quiet_success(fail_to_compile, "");
}

TEST(lifetime, a_child_forked_before_the_first_use_can_use_weir, NEEDS_NOTHING)
{
    ASSERT(weir_version() && weir_status_name(WEIR_OK) && weir_error_message());
    expect_quiet_success(use_and_release, "released");
    ASSERT_OK(weir_stream_sync(NULL));
}

static struct every_call inherited;

static void try_everything(void *data)
{
    (void)data;
    every_call_expect(&inherited, WEIR_ERR_NOT_PERMITTED);
    ASSERT_MESSAGE("fork");
    weir_range_push("child");
    weir_range_pop();
}

/* LeakSanitizer would blame the child for what the parent's other threads hold. */
TEST(lifetime, a_child_forked_later_is_refused_and_can_exit, NEEDS_PLAIN_HEAP | NEEDS_NO_INJECTION)
{
    every_call_prepare(&inherited);
    ASSERT_OK(weir_memset_async(inherited.device_memory, 2, 256, inherited.stream));
    expect_quiet_success(try_everything, "");
    ASSERT_OK(weir_stream_sync(inherited.stream));
    ASSERT_BYTES(inherited.device_memory, 2, 256);
}

static void try_everything_and_leave(void *data)
{
    try_everything(data);
    _exit(0);
}

static void fork_or_keep_busy(int index, void *stop)
{
    for (int i = 0; index == 0 && i < 20; i++)
        ASSERT_EQ(test_in_child(try_everything_and_leave, NULL).exit_code, 0);
    if (index == 0)
        test_count(stop);
    while (*(atomic_int *)stop == 0) {
        weir_stream stream = test_stream(0, 0);
        void *block;

        ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, KIB, stream, &block));
        ASSERT_OK(weir_free_async(block, stream));
        ASSERT_OK(weir_stream_destroy(stream));
    }
}

/* A sanitizer's own allocator may be locked at the fork. */
TEST(lifetime, a_child_never_waits_for_a_lock_that_the_parent_held,
     NEEDS_PLAIN_HEAP | NEEDS_NO_INJECTION)
{
    atomic_int stop = 0;

    every_call_prepare(&inherited);
    test_on_threads(3, fork_or_keep_busy, &stop);
}

TEST(lifetime, the_library_can_be_opened_and_closed_as_a_plugin, NEEDS_NO_INJECTION)
{
    const char *library = test_library_path();

    if (!library)
        test_skip("needs the shared library");
    struct test_child child =
        test_run_program((const char *[]){test_build_path("tests/plugin-host"), library, NULL});
    ASSERT_MSG(child.exit_code == 0, "exit code %d: %s", child.exit_code, child.output);
    ASSERT_CONTAINS(child.output, "closed twice");
}
