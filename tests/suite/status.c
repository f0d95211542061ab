/* Statuses, messages and versions (R1). */
#include "tests/support/harness.h"

#define NAMED(status)                                                                              \
    {                                                                                              \
        status, #status                                                                            \
    }

TEST(status, every_status_has_its_number_and_name, NEEDS_NOTHING)
{
    static const struct {
        weir_status status;
        const char *name;
    } all[] = {
        NAMED(WEIR_OK),
        NAMED(WEIR_ERR_INVALID_VALUE),
        NAMED(WEIR_ERR_INVALID_HANDLE),
        NAMED(WEIR_ERR_INVALID_DEVICE),
        NAMED(WEIR_ERR_NO_DEVICE),
        NAMED(WEIR_ERR_OUT_OF_MEMORY),
        NAMED(WEIR_ERR_OUT_OF_BOUNDS),
        NAMED(WEIR_ERR_OVERLAP),
        NAMED(WEIR_ERR_WRONG_THREAD),
        NAMED(WEIR_ERR_NOT_READY),
        NAMED(WEIR_ERR_NOT_FOUND),
        NAMED(WEIR_ERR_NOT_PERMITTED),
        NAMED(WEIR_ERR_UNSUPPORTED),
        NAMED(WEIR_ERR_COMPILE),
        NAMED(WEIR_ERR_INVALID_IMAGE),
        NAMED(WEIR_ERR_LAUNCH_RESOURCES),
        NAMED(WEIR_ERR_DEVICE_FAULT),
        NAMED(WEIR_ERR_BACKEND),
    };

    for (size_t i = 0; i < COUNT_OF(all); i++) {
        ASSERT_EQ(all[i].status, i);
        ck_assert_str_eq(weir_status_name(all[i].status), all[i].name);
    }
    ASSERT(weir_status_name((weir_status)-1));
    ASSERT(weir_status_name((weir_status)COUNT_OF(all)));
}

TEST(status, the_library_names_its_version_and_backend, NEEDS_NOTHING)
{
    ck_assert_str_eq(weir_version(), test_format("%d.%d.%d", WEIR_VERSION_MAJOR, WEIR_VERSION_MINOR,
                                                 WEIR_VERSION_PATCH));
    const char *name = weir_backend_name();
    ASSERT(strcmp(name, "cuda") == 0 || strcmp(name, "hip") == 0 || strcmp(name, "host") == 0);
}

static void fail_another_way(void *data)
{
    weir_event event;

    (void)data;
    ck_assert_str_eq(weir_error_message(), "");
    ASSERT_EQ(weir_error_native(), 0);
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_event_create, 0x4000000, &event);
    ASSERT_MESSAGE("4000000");
}

TEST(status, a_message_names_the_call_and_value_and_belongs_to_its_thread, NEEDS_NOTHING)
{
    ASSERT_REFUSED(WEIR_ERR_INVALID_DEVICE, weir_device_set, 4321);
    ASSERT_MESSAGE("4321");
    ASSERT_EQ(weir_error_native(), 0);
    const char *message = test_format("%s", weir_error_message());

    ASSERT_OK(weir_stream_sync(test_stream(0, 0)));
    test_on_thread(fail_another_way, NULL);
    ck_assert_str_eq(weir_error_message(), message);
}

TEST(status, a_refused_call_prints_and_enqueues_nothing, NEEDS_NOTHING)
{
    unsetenv("WEIR_LOG");
    test_capture_begin();
    weir_stream stream = test_stream(0, 0);
    char *memory = test_alloc(0, WEIR_MEMORY_DEVICE, 256);

    ASSERT_OK(weir_memset(memory, 1, 256));
    ASSERT_REFUSED(WEIR_ERR_OUT_OF_BOUNDS, weir_memset_async, memory, 2, 257, stream);
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_stream_callback, stream, NULL, NULL);
    ASSERT(test_stream_done(stream));
    ASSERT_BYTES(memory, 1, 256);
    ck_assert_str_eq(test_capture_end(), "");
}
