#include "check_support.h"

void checker_on(void)
{
    setenv("WEIR_CHECK", "1", 1);
}

const char *scenario_run(scenario *play, bool mended, size_t expected_findings)
{
    setenv("WEIR_CHECK_OPTIONS", "no-uninitialised", false); /* scenarios fill nothing */
    checker_on();

    struct scene scene = {.mended = mended,
                          .a = test_stream(0, WEIR_STREAM_NONBLOCKING),
                          .b = test_stream(0, WEIR_STREAM_NONBLOCKING),
                          .event = test_event(0),
                          .device = test_alloc(0, WEIR_MEMORY_DEVICE, SCENE_BYTES),
                          .other_device = test_alloc(0, WEIR_MEMORY_DEVICE, SCENE_BYTES),
                          .pinned = test_alloc(0, WEIR_MEMORY_PINNED, SCENE_BYTES)};
    size_t before = weir_check_findings();

    ASSERT_OK(weir_stream_set_name(scene.a, "a"));
    ASSERT_OK(weir_stream_set_name(scene.b, "b"));
    test_capture_begin();
    play(&scene);
    ASSERT_OK(weir_device_sync(0));

    const char *printed = test_capture_end();
    size_t found = weir_check_findings() - before;
    ASSERT_MSG(found == expected_findings, "the %s form has %zu findings, not %zu:\n%s",
               mended ? "mended" : "racy", found, expected_findings, printed);
    return printed;
}

const char *scenario_both(scenario *play, const char *headline)
{
    ASSERT_EQ(strlen(scenario_run(play, true, 0)), 0);

    const char *report = scenario_run(play, false, 1);
    ASSERT_CONTAINS(report, headline);
    return report;
}
