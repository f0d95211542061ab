/* The WEIR_* variables of the core. */
#include "tests/support/harness.h"

#include <stdatomic.h>

struct setting {
    const char *name, *value;
};

static void expect_in_child(void (*fn)(void *data), struct setting setting)
{
    struct test_child child = test_in_child(fn, &setting);

    ASSERT_MSG(child.exit_code == 0, "%s='%s': exit code %d: %s", setting.name, setting.value,
               child.exit_code, child.output);
}

static void apply(const struct setting *setting)
{
    ASSERT_EQ(setenv(setting->name, setting->value, 1), 0);
}

static void refuse_to_start(void *data)
{
    const struct setting *setting = data;
    weir_stream stream;
    int count = -1;

    apply(setting);
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_device_count, &count);
    ASSERT_MESSAGE(setting->name);
    ASSERT_MESSAGE(setting->value);
    ASSERT_EQ(count, -1);
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_stream_create, 0, 0, &stream);
    ASSERT_MESSAGE(setting->name);
    ck_assert_str_eq(weir_backend_name(), "none");
}

TEST(environment, a_bad_value_fails_the_first_call_and_is_named, NEEDS_NOTHING)
{
    static const struct setting bad[] = {
        {"WEIR_BACKEND", "opencl"},  {"WEIR_BACKEND", "%s%n"},
        {"WEIR_LOG", "2"},           {"WEIR_LOG", "verbose"},
        {"WEIR_CHECK", "sometimes"}, {"WEIR_LAUNCH_BLOCKING", "yes please"},
        {"WEIR_COPY_THREADS", "-1"}, {"WEIR_COPY_THREADS", "many"},
    };

    for (size_t i = 0; i < COUNT_OF(bad); i++)
        expect_in_child(refuse_to_start, bad[i]);
}

TEST(environment, a_bad_host_setting_fails_the_first_call_and_is_named, NEEDS_HOST)
{
    static const struct setting bad[] = {
        {"WEIR_HOST_DEVICES", "-1"},
        {"WEIR_HOST_DEVICES", "two"},
        {"WEIR_HOST_DEVICES", "2x"},
        {"WEIR_HOST_DEVICES", "4294967298"},
        {"WEIR_HOST_MEMORY", "-1G"},
        {"WEIR_HOST_MEMORY", "G"},
        {"WEIR_HOST_MEMORY", "12Q"},
        {"WEIR_HOST_MEMORY", "17179869185G"},
        {"WEIR_HOST_MEMORY", "99999999999999999999999"},
        {"WEIR_HOST_JITTER", "shaky"},
    };

    for (size_t i = 0; i < COUNT_OF(bad); i++)
        expect_in_child(refuse_to_start, bad[i]);
}

static void start_on_the_host(void *setting)
{
    apply(setting);
    ck_assert_str_eq(weir_backend_name(), "host");
}

static void start_on_any_backend(void *setting)
{
    int count = 0;

    apply(setting);
    ASSERT_OK(weir_device_count(&count));
    ASSERT(count > 0);
}

TEST(environment, case_and_blanks_do_not_matter_and_empty_is_unset, NEEDS_HOST)
{
    static const char *const names[] = {
        "WEIR_BACKEND",     "WEIR_LOG",         "WEIR_CHECK",          "WEIR_HOST_DEVICES",
        "WEIR_HOST_MEMORY", "WEIR_HOST_JITTER", "WEIR_LAUNCH_BLOCKING"};

    expect_in_child(start_on_the_host, (struct setting){"WEIR_BACKEND", "HOST"});
    expect_in_child(start_on_the_host, (struct setting){"WEIR_BACKEND", " \tHost "});
    for (size_t i = 0; i < COUNT_OF(names); i++)
        expect_in_child(start_on_any_backend, (struct setting){names[i], ""});
}

static const char *said_at_start(void)
{
    test_capture_begin();
    const char *backend = weir_backend_name();
    const char *said = test_capture_end();
    if (strcmp(backend, "host") != 0)
        test_skip("needs a machine with no GPU");
    return said;
}

TEST(environment, falling_back_to_the_cpu_is_said_once, NEEDS_HOST | NEEDS_UNCHECKED)
{
    if (strncmp(WEIR_BACKEND_ORDER, "host", 4) == 0)
        test_skip("needs a build that tries a GPU first");
    unsetenv("WEIR_BACKEND");

    const char *said = said_at_start();
    ASSERT_CONTAINS(said, "weir: running on the CPU, since no GPU was found (");
    ASSERT_CONTAINS(said, WEIR_BACKEND_ORDER[0] == 'c' ? "(cuda: " : "(hip: ");
    ASSERT_EQ(strchr(strstr(said, "weir: "), '\n')[1], '\0');
    ASSERT_OK(weir_shutdown());
    ASSERT(strstr(said_at_start(), "weir") == NULL);
}

TEST(environment, choosing_the_cpu_is_not_remarked_on, NEEDS_HOST | NEEDS_UNCHECKED)
{
    setenv("WEIR_BACKEND", "host", 1);
    ck_assert_str_eq(said_at_start(), "");
}

static void make_calls_to_log(void *setting)
{
    apply(setting);
    test_alloc(0, WEIR_MEMORY_DEVICE, 12345);
    ASSERT_STATUS(weir_device_set(4321), WEIR_ERR_INVALID_DEVICE);
}

static const char *line_with(const char *text, const char *word)
{
    const char *start = strstr(text, word);

    ASSERT_MSG(start, "no \"%s\" in \"%s\"", word, text);
    return test_format("%.*s", (int)strcspn(start, "\n"), start);
}

TEST(environment, the_log_shows_each_call_its_arguments_and_status, NEEDS_NOTHING)
{
    static const char *const on[] = {"1", "on", " TRUE ", "Yes"};
    static const char *const off[] = {"0", "off", " FALSE ", "No"};
    size_t spellings = test_machine.gpu ? 1 : COUNT_OF(on);

    for (size_t i = 0; i < spellings; i++) {
        struct test_child child =
            test_in_child(make_calls_to_log, &(struct setting){"WEIR_LOG", on[i]});

        ASSERT_MSG(child.exit_code == 0, "%s", child.output);
        ASSERT_CONTAINS(line_with(child.output, "weir_malloc"), "12345");
        ASSERT_CONTAINS(line_with(child.output, "weir_malloc"), "WEIR_OK");
        ASSERT_CONTAINS(line_with(child.output, "weir_device_set"), "4321");
        ASSERT_CONTAINS(line_with(child.output, "weir_device_set"), "WEIR_ERR_INVALID_DEVICE");

        child = test_in_child(make_calls_to_log, &(struct setting){"WEIR_LOG", off[i]});
        ASSERT_MSG(child.exit_code == 0 && !strstr(child.output, "weir_malloc"), "%s",
                   child.output);
    }
}

TEST(environment, a_users_text_cannot_forge_a_log_line, NEEDS_NOTHING)
{
    setenv("WEIR_LOG", "1", 1);
    test_capture_begin();
    ASSERT_OK(weir_stream_set_name(test_stream(0, 0), "%s%n\nforged \033[2J"));
    ASSERT_OK(weir_shutdown());
    const char *log = test_capture_end();
    ASSERT_CONTAINS(log, "%s%n");
    ASSERT(!strstr(log, "\nforged") && !strchr(log, '\033'));
}

static void count_slowly(void *counter)
{
    test_sleep_ms(20);
    test_count(counter);
}

TEST(environment, launch_blocking_makes_each_enqueue_wait, NEEDS_NOTHING)
{
    const size_t size = 32 * MIB;
    atomic_int calls = 0;

    setenv("WEIR_LAUNCH_BLOCKING", "on", 1);
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);
    void *memory = test_alloc(0, WEIR_MEMORY_DEVICE, size);
    unsigned char *pinned = test_alloc(0, WEIR_MEMORY_PINNED, size);

    ASSERT_OK(weir_stream_callback(stream, count_slowly, &calls));
    ASSERT_EQ(calls, 1);
    ASSERT_OK(weir_memset_async(memory, 9, size, stream));
    ASSERT(test_stream_done(stream));
    ASSERT_OK(weir_memcpy_async(pinned, memory, size, stream));
    ASSERT_EQ(pinned[size - 1], 9);
}

static void restart_with(const char *name, const char *value)
{
    ASSERT_OK(weir_shutdown());
    ASSERT_EQ(value ? setenv(name, value, 1) : unsetenv(name), 0);
}

TEST(environment, the_host_simulates_the_devices_asked_for, NEEDS_HOST)
{
    static const struct {
        const char *text;
        size_t bytes;
    } sizes[] = {
        {"512M", 512 * MIB}, {" 8g ", 8 * GIB}, {"65536K", 64 * MIB}, {"33554432", 32 * MIB}};
    size_t free_bytes;
    size_t total_bytes;
    int count = 0;

    restart_with("WEIR_HOST_DEVICES", NULL);
    ASSERT_OK(weir_device_count(&count));
    ASSERT_EQ(count, 1);
    restart_with("WEIR_HOST_DEVICES", " 5 ");
    ASSERT_OK(weir_device_count(&count));
    ASSERT_EQ(count, 5);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        restart_with("WEIR_HOST_MEMORY", sizes[i].text);
        ASSERT_OK(weir_device_memory(4, &free_bytes, &total_bytes));
        ASSERT_EQ(total_bytes, sizes[i].bytes);
    }
}
