/* Options, includes, errors, and source as editors save it. */
#include "kernel_support.h"

#define BOM "\xef\xbb\xbf"

TEST(kernel_source, macros_apply_in_order_and_stay_text, NEEDS_KERNELS)
{
    const char *source = "#ifdef GONE\n#error GONE is defined\n#endif\n" //
        ANSWER("(T)SUM(BARE, APART) + AGAIN + (int)sizeof(TEXT)");

    ASSERT_EQ(answer_from(source, "macros.cu",
                          WORDS("-DGONE", "-UGONE", "-DBARE", "-D", "APART=20", "-UAGAIN",
                                "-DAGAIN=300", "-DSUM(a,b)=((a) + (b))", "-DT=long long",
                                "-DTEXT=\"$(false); 'a b', `c`\"")),
              1 + 20 + 300 + (int)sizeof("$(false); 'a b', `c`"));
}

TEST(kernel_source, the_standard_is_cxx17_unless_given, NEEDS_KERNELS)
{
    ASSERT_EQ(answer_from(ANSWER("__cplusplus"), NULL, NULL), 201703);
    ASSERT_EQ(answer_from(ANSWER("__cplusplus"), NULL, WORDS("-std=c++11", "-std=c++14")), 201402);
}

TEST(kernel_source, default_device_and_fast_math_are_portable, NEEDS_KERNELS)
{
    const char *source = "float root(float x) { return sqrtf(x); }\n" //
        ANSWER("(int)(root(*out + 170.0F) + 0.5F)");

    ASSERT_EQ(answer_from(source, "plain.cu", WORDS("--default-device", "--fast-math")), 13);
}

TEST(kernel_source, bad_options_are_refused, NEEDS_KERNELS)
{
    const char *const bad[] = {
        "-D", "-I", "-D=1", "-D1X", "-DA B", "-UA=1", "-DA=1\n#error", "-std=", "-DA=x/*y"};
    weir_module module = NULL;

    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ASSERT_STATUS(weir_module_compile(0, ANSWER("1"), "k.cu", WORDS(bad[i]), &module),
                      WEIR_ERR_INVALID_VALUE);
    ASSERT_STATUS(weir_module_compile(0, ANSWER("1"), "k.cu", WORDS("--no-such-option"), &module),
                  WEIR_ERR_COMPILE);
    ASSERT_MESSAGE("no-such-option");
    ASSERT(module == NULL);
}

TEST(kernel_source, includes_are_found_as_a_c_compiler_finds_them, NEEDS_KERNELS)
{
    const char *source = "#include \"near.h\"\n#include <lib/outer.h>\n" ANSWER("NEAR + INNER");

    scratch_file("my src/near.h", "#define NEAR 1\n");
    scratch_file("first dir/near.h", "#error the source's own folder comes first\n");
    scratch_file("first dir/lib/outer.h", "#include \"inner.h\"\n");
    scratch_file("first dir/lib/inner.h", "#define INNER 20\n");
    scratch_file("second/lib/outer.h", "#error the first -I comes first\n");
    ASSERT_EQ(answer_from(source, test_scratch_path("my src/k.cu"),
                          WORDS("-I", test_scratch_path("first dir"),
                                test_format("-I%s", test_scratch_path("second")))),
              21);
}

TEST(kernel_source, a_projects_header_wins_over_weirs_of_that_name, NEEDS_KERNELS)
{
    const char *source = "#include \"float.h\"\n#include <vector_types.h>\n" //
                         "#include <cuda_fp16.h>\n" ANSWER("BESIDE + TYPES + HALF");

    scratch_file("src/float.h", "#define BESIDE 1\n");
    scratch_file("include/vector_types.h", "#define TYPES 20\n");
    scratch_file("include/cuda_fp16.h", "#define HALF 300\n");
    ASSERT_EQ(answer_from(source, test_scratch_path("src/k.cu"),
                          WORDS("-I", test_scratch_path("include"))),
              321);
}

TEST(kernel_source, files_as_editors_save_them_compile, NEEDS_KERNELS)
{
    scratch_file("d\xc3\xa9j\xc3\xa0 vu/marked.h",
                 BOM "#pragma once\r\n#include \"inner.h\"\r\nconstexpr int marked = INNER;\r\n");
    scratch_file("d\xc3\xa9j\xc3\xa0 vu/inner.h", BOM "// caf\xe9\r\n#define INNER \\\r\n 40");

    const char *source = BOM "#include \"marked.h\"\r\n#include \"marked.h\"\r\n"
                             "// \xce\x94t \xe2\x89\xa4 1, and Latin-1: \xb5m\r"
                             "#define TWO \\\r\n 2\r\n" ANSWER("marked + TWO") "// no line end";
    ASSERT_EQ(answer_from(source, test_scratch_path("d\xc3\xa9j\xc3\xa0 vu/k.cu"), NULL), 42);
}

static void assert_error_at(const char *file, int line)
{
    const char *message = weir_error_message();

    ASSERT_MSG(strstr(message, test_format("%s:%d:", file, line)) != NULL ||
                   strstr(message, test_format("%s(%d)", file, line)) != NULL,
               "no %s, line %d, in: %s", file, line, message);
}

TEST(kernel_source, an_error_shows_the_users_file_and_line, NEEDS_KERNELS)
{
    const char *name = "odd \"name\" 100%s\\.cu";
    weir_module module = NULL;

    ASSERT_STATUS(weir_module_compile(0, BOM "#include <math.h>\r\n\r\n" ANSWER("undeclared"), name,
                                      WORDS("-DA", "-DB"), &module),
                  WEIR_ERR_COMPILE);
    assert_error_at(name, 3);
    ASSERT_MESSAGE("undeclared");

    scratch_file("broken.h", "\n#error in the header\n");
    ASSERT_STATUS(
        weir_module_compile(0, "#include \"broken.h\"\n", test_scratch_path("k.cu"), NULL, &module),
        WEIR_ERR_COMPILE);
    assert_error_at("broken.h", 2);
    ASSERT(module == NULL);
}

TEST(kernel_source, the_message_holds_a_long_log_whole, NEEDS_KERNELS)
{
    const char *source = "";
    weir_module module;

    for (int i = 0; i < 15; i++)
        source = test_format("%sstatic_assert(false, \"%0600d is reason %d\");\n", source, 0, i);
    ASSERT_STATUS(weir_module_compile(0, source, "k.cu", NULL, &module), WEIR_ERR_COMPILE);
    ASSERT_MESSAGE("is reason 0");
    ASSERT_MESSAGE("is reason 14");
}

TEST(kernel_source, input_past_the_limits_is_refused, NEEDS_NOTHING)
{
    enum { OPTIONS = 4097 };
    static const char *options[OPTIONS + 1];
    size_t length = 64 * MIB + 1;
    char *text = test_alloc(0, WEIR_MEMORY_PAGEABLE, length + 1);
    weir_module module;

    memset(text, ' ', length);
    text[length] = '\0';
    for (size_t i = 0; i < OPTIONS; i++)
        options[i] = "-DA";
    ASSERT_STATUS(weir_module_compile(0, text, "k.cu", NULL, &module), WEIR_ERR_INVALID_VALUE);
    ASSERT_MESSAGE("67108864");
    ASSERT_STATUS(weir_module_compile(0, "", text, NULL, &module), WEIR_ERR_INVALID_VALUE);
    ASSERT_STATUS(weir_module_compile(0, "", "k.cu", WORDS(text), &module), WEIR_ERR_INVALID_VALUE);
    ASSERT_STATUS(weir_module_compile(0, "", "k.cu", options, &module), WEIR_ERR_INVALID_VALUE);
    ASSERT_STATUS(weir_module_load(0, text, 2 * GIB + 1, &module), WEIR_ERR_INVALID_VALUE);
    test_free(text);
}
