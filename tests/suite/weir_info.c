/* The weir-info tool. */
#include "tests/support/harness.h"

static struct test_child weir_info(const char *option)
{
    return test_run_program((const char *[]){test_build_path("tools/weir-info"), option, NULL});
}

TEST(weir_info, shows_the_backend_and_each_device, NEEDS_NOTHING)
{
    struct test_child run = weir_info(NULL);

    ASSERT_EQ(run.exit_code, 0);
    ASSERT_CONTAINS(run.output, test_format("selected              %s\n", weir_backend_name()));
    ASSERT_CONTAINS(run.output, "builtin_kernels ");
    for (int device = 0; device < test_machine.devices; device++) {
        const char *uuid = NULL;

        ASSERT_OK(weir_device_get_text(device, WEIR_DEVICE_UUID, &uuid));
        ASSERT_CONTAINS(run.output, uuid);
    }
}

TEST(weir_info, writes_json_that_a_parser_reads, NEEDS_NOTHING)
{
    static const char script[] =
        "import json, sys\n"
        "info = json.loads(sys.argv[1])\n"
        "[own] = [b for b in info['backends'] if b['backend'] == info['selected']]\n"
        "print(own['backend'], own['started'], len(own['devices']), "
        "own['devices'][0]['warp_size'])";
    struct test_child run = weir_info("--json");
    struct test_child parsed =
        test_run_program((const char *[]){"python3", "-c", script, run.output, NULL});
    int64_t warp_size = 0;

    if (parsed.exit_code == 127)
        test_skip("there is no python3 to parse it");
    ASSERT_OK(weir_device_get_attr(0, WEIR_DEVICE_WARP_SIZE, &warp_size));
    ASSERT_CONTAINS(parsed.output, test_format("%s True %d %d\n", weir_backend_name(),
                                               test_machine.devices, (int)warp_size));
}

TEST(weir_info, says_why_there_is_no_device, NEEDS_HOST)
{
    setenv("WEIR_BACKEND", "host", 1);
    setenv("WEIR_HOST_MEMORY", "\"lots\"", 1);

    struct test_child run = weir_info("--json");
    ASSERT_EQ(run.exit_code, 1);
    ASSERT_CONTAINS(run.output, "\"problem\": \"WEIR_HOST_MEMORY is \\\"\\\"lots\\\"\\\"");
    ASSERT_CONTAINS(run.output, "\"selected\": \"none\"");
}

TEST(weir_info, refuses_an_unknown_option, NEEDS_NOTHING)
{
    struct test_child run = weir_info("--jason");

    ASSERT_EQ(run.exit_code, 2);
    ASSERT_CONTAINS(run.output, "Usage: weir-info");
}
