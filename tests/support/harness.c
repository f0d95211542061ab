/* Assertions, weir's objects and held streams. */
#include "runner.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { HOLD_SECONDS = 20, RELEASE_DELAY_MS = 40 };

void test_fail(const char *file, int line, const char *format, ...)
{
    char message[16384];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    if (test_in_test_process())
        _ck_assert_failed(file, line, "Failed", "%s", message);
    (void)fprintf(stderr, "%s:%d: %s\n", file, line, message);
    _exit(EXIT_FAILURE);
}

void test_fail_status(weir_status got, weir_status want, const char *call, const char *file,
                      int line)
{
    test_fail(file, line, "%s gave %s, not %s%s%s", call, weir_status_name(got),
              weir_status_name(want), got == WEIR_OK ? "" : ": ",
              got == WEIR_OK ? "" : weir_error_message());
}

void test_assert_contains(const char *text, const char *part, const char *file, int line)
{
    if (!text || !strstr(text, part))
        test_fail(file, line, "no \"%s\" in \"%s\"", part, text ? text : "(NULL)");
}

void test_assert_bytes(const void *ptr, int value, size_t size, const char *file, int line)
{
    weir_pointer_info info;
    const unsigned char *bytes = ptr;
    unsigned char *copy = NULL;

    test_assert_status(weir_pointer_query(ptr, &info), WEIR_OK, "weir_pointer_query", file, line);
    if (info.kind == WEIR_MEMORY_DEVICE || info.kind == WEIR_MEMORY_MANAGED) {
        bytes = copy = test_alloc(WEIR_HOST, WEIR_MEMORY_PAGEABLE, size);
        test_assert_status(weir_memcpy(copy, ptr, size), WEIR_OK, "weir_memcpy", file, line);
    }
    for (size_t i = 0; i < size; i++)
        if (bytes[i] != (unsigned char)value)
            test_fail(file, line, "byte %zu of %zu is 0x%02x, not 0x%02x", i, size, bytes[i],
                      (unsigned char)value);
    free(copy);
}

weir_stream test_stream(int device, unsigned flags)
{
    weir_stream stream = NULL;

    ASSERT_OK(weir_stream_create(device, flags, &stream));
    return stream;
}

weir_event test_event(unsigned flags)
{
    weir_event event = NULL;

    ASSERT_OK(weir_event_create(flags, &event));
    return event;
}

void *test_alloc(int device, weir_memory kind, size_t size)
{
    void *ptr = NULL;

    if (kind != WEIR_MEMORY_PAGEABLE) {
        ASSERT_OK(weir_malloc(device, kind, size, &ptr));
        return ptr;
    }
    ptr = malloc(size > 0 ? size : 1);
    ASSERT_MSG(ptr, "no host memory for %zu bytes", size);
    return ptr;
}

void test_free(void *ptr)
{
    weir_pointer_info info;

    ASSERT_OK(weir_pointer_query(ptr, &info));
    if (info.kind == WEIR_MEMORY_PAGEABLE)
        free(ptr);
    else
        ASSERT_OK(weir_free(ptr));
}

bool test_stream_done(weir_stream stream)
{
    bool done = false;

    ASSERT_OK(weir_stream_query(stream, &done));
    return done;
}

bool test_event_done(weir_event event)
{
    bool done = false;

    ASSERT_OK(weir_event_query(event, &done));
    return done;
}

weir_module test_module(int device, const char *source, const char *const *options)
{
    weir_module module = NULL;

    ASSERT_OK(weir_module_compile(device, source, "test.cu", options, &module));
    return module;
}

weir_kernel test_kernel(int device, const char *source, const char *name)
{
    weir_kernel kernel = NULL;

    ASSERT_OK(weir_module_kernel(test_module(device, source, NULL), name, &kernel));
    return kernel;
}

size_t test_pool_stat(int device, weir_memory kind, weir_pool_stat stat)
{
    size_t value = 0;

    ASSERT_OK(weir_pool_get_stat(device, kind, stat, &value));
    return value;
}

const struct vendor *test_vendor(void)
{
    static const struct vendor *vendor;

    if (!vendor)
        vendor = vendor_open(test_machine.backend);
    ASSERT_MSG(vendor, "the library behind the %s backend did not start", test_machine.backend);
    return vendor;
}

void test_count(void *counter)
{
    atomic_fetch_add((atomic_int *)counter, 1);
}

static void wait_for_release(void *data)
{
    struct test_hold *hold = data;
    struct timespec deadline;
    int result;

    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += HOLD_SECONDS;
    do
        result = sem_timedwait(&hold->released, &deadline);
    while (result != 0 && errno == EINTR);
    hold->gave_up = result != 0;
    sem_post(&hold->returned);
}

void test_hold(struct test_hold *hold, weir_stream stream)
{
    const char *unmet = test_unmet_need(NEEDS_HOLDS);

    if (unmet)
        test_skip(unmet);
    hold->gave_up = false;
    ASSERT(sem_init(&hold->released, 0, 0) == 0 && sem_init(&hold->returned, 0, 0) == 0);
    ASSERT_OK(weir_stream_callback(stream, wait_for_release, hold));
}

void test_release(struct test_hold *hold)
{
    sem_post(&hold->released);
    /* The caller may reuse `hold` on return, so the callback must be done with it. */
    while (sem_wait(&hold->returned) != 0)
        continue;
    ASSERT_MSG(!hold->gave_up, "a call waited %d s for a stream that was held", HOLD_SECONDS);
    sem_destroy(&hold->released);
    sem_destroy(&hold->returned);
}

static void *release_after_delay(void *data)
{
    struct test_delayed_release *release = data;

    test_sleep_ms(RELEASE_DELAY_MS);
    release->begun = true;
    test_release(release->hold);
    return NULL;
}

void test_release_soon(struct test_delayed_release *release, struct test_hold *hold)
{
    release->hold = hold;
    release->begun = false;
    ASSERT_EQ(pthread_create(&release->thread, NULL, release_after_delay, release), 0);
}

bool test_released_by_now(struct test_delayed_release *release)
{
    bool begun = release->begun;

    ASSERT_EQ(pthread_join(release->thread, NULL), 0);
    return begun;
}
