/* weir-cc for the backend under test. tests/unit/kernel_vendor.c has it compile without a device.
 */
#include "kernel_support.h"

#include <unistd.h>

static void enter_scratch_folder(void)
{
    ASSERT_EQ(chdir(test_scratch_path(".")), 0);
}

static void succeed(struct test_child child)
{
    ASSERT_MSG(child.exit_code == 0, "exit code %d: %s", child.exit_code, child.output);
}

static void fail_with(struct test_child child, int exit_code, const char *message)
{
    ASSERT_CONTAINS(child.output, message);
    ASSERT_EQ(child.exit_code, exit_code);
}

static int answer_in_file(const char *path)
{
    weir_module module;

    ASSERT_OK(weir_module_load_file(0, path, &module));
    return answer_of(module);
}

TEST(weir_cc, a_bad_command_line_is_explained, NEEDS_NOTHING)
{
    struct test_child help = run_weir_cc(WORDS("--help"));

    succeed(help);
    ASSERT_CONTAINS(help.output, "--c-array");
    ASSERT_CONTAINS(run_weir_cc(WORDS("--version")).output, weir_version());

    const char *source = scratch_file("k.cu", ANSWER("1"));
    enter_scratch_folder();
    fail_with(run_weir_cc(NULL), 2, "no source file");
    fail_with(run_weir_cc(WORDS("k.cu", "-o")), 2, "-o needs a value");
    fail_with(run_weir_cc(WORDS("k.cu", "--arch=")), 2, "--arch needs a value");
    fail_with(run_weir_cc(WORDS("k.cu", "other.cu")), 2, "one source file");
    fail_with(run_weir_cc(WORDS("k.cu", "--c-array=a;b")), 2, "not a C identifier");
    fail_with(run_weir_cc(WORDS("k.cu", "--backend=metal")), 1, "\"metal\"");
    fail_with(run_weir_cc(WORDS("absent.cu")), 1, "absent.cu");
    fail_with(run_weir_cc(WORDS("k.cu", "-o", source)), 1, "also an input");
    ASSERT(strcmp(test_read_file(source, NULL), ANSWER("1")) == 0 && !file_exists("k.img"));
}

TEST(weir_cc, by_default_it_writes_an_image_for_device_0, NEEDS_KERNELS)
{
    scratch_file("src/my kernel.cu", ANSWER("9"));
    enter_scratch_folder();
    succeed(run_weir_cc(WORDS("src/my kernel.cu")));
    ASSERT_EQ(answer_in_file("my kernel.img"), 9);

    scratch_file("src/my kernel.cu", ANSWER("undeclared"));
    fail_with(run_weir_cc(WORDS("src/my kernel.cu")), 1, "src/my kernel.cu");
    ASSERT_EQ(answer_in_file("my kernel.img"), 9);
}

TEST(weir_cc, it_shows_warnings_and_reads_utf16, NEEDS_KERNELS)
{
    const char *text = "#warning mind this\r\n" ANSWER("16");
    unsigned char wide[256] = {0xff, 0xfe};

    for (size_t i = 0; text[i] != '\0'; i++)
        wide[2 + 2 * i] = (unsigned char)text[i];
    test_write_file(test_scratch_path("wide.cu"), wide, 2 + 2 * strlen(text));
    enter_scratch_folder();

    struct test_child child = run_weir_cc(WORDS("wide.cu"));
    succeed(child);
    ASSERT_CONTAINS(child.output, "mind this");
    ASSERT_EQ(answer_in_file("wide.img"), 16);
}

TEST(weir_cc, a_c_array_holds_the_image, NEEDS_KERNELS)
{
    weir_image file = image_from(ANSWER("11"), WORDS("--c-array=kernels"));
    unsigned char *bytes = test_alloc(0, WEIR_MEMORY_PAGEABLE, file.size);
    const char *opening = "const unsigned char kernels[] = {";
    weir_module module;
    size_t size = 0;

    ASSERT_CONTAINS(file.data, opening);
    for (char *at = strstr(file.data, opening) + strlen(opening); at[1] != '}'; at++)
        bytes[size++] = (unsigned char)strtoul(at, &at, 0);
    ASSERT_CONTAINS(file.data, test_format("const size_t kernels_size = %zu;", size));
    ASSERT_OK(weir_module_load(0, bytes, size, &module));
    ASSERT_EQ(answer_of(module), 11);
    test_free(bytes);
}

TEST(weir_cc, the_make_rule_lists_nested_headers, NEEDS_KERNELS)
{
    scratch_file("k.cu", "#include <outer.h>\n#include <stdint.h>\n" ANSWER("INNER"));
    scratch_file("my inc/outer.h", "#include \"cost$.h\"\n");
    scratch_file("my inc/cost$.h", "#define INNER 1\n");
    enter_scratch_folder();
    succeed(run_weir_cc(WORDS("k.cu", "-Imy inc", "-MD", "-o", "out.img")));

    const char *rule = test_read_file("out.d", NULL);
    ASSERT_CONTAINS(rule, "out.img: k.cu \\\n my\\ inc/outer.h \\\n my\\ inc/cost$$.h");
    ASSERT_CONTAINS(rule, "\nmy\\ inc/outer.h:\n");

    /* A header that only a macro names is listed, or else the rule is never up to date. */
    scratch_file("k.cu", "#include HEADER\n" ANSWER("INNER"));
    succeed(run_weir_cc(
        WORDS("k.cu", "-Imy inc", "-DHEADER=<outer.h>", "-MD", "-MF", "rule", "-MT", "target")));
    rule = test_read_file("rule", NULL);
    ASSERT_CONTAINS(rule, "target: k.cu");
    ASSERT_CONTAINS(rule, test_machine.host ? "outer.h" : "\nweir-cc-unknown-inputs:");
}
