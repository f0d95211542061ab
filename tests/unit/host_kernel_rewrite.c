/* The tokens of preprocessed source, and what the rewriter makes of them. */
#include "tests/support/harness.h"

#include "common/base/error.h"
#include "toolchain/host/rewrite.h"

/* The output without its blanks, or NULL if the text is refused. */
static const char *rewritten(const char *text)
{
    wr_tokens tokens;
    wr_bytes output;

    ASSERT_OK(wr_tokens_scan(text, strlen(text), &tokens));
    weir_status status = wr_rewrite(&tokens, "ATTRIBUTE", 0, &output);
    wr_tokens_free(&tokens);
    if (status != WEIR_OK) {
        ASSERT_EQ(status, WEIR_ERR_COMPILE);
        return NULL;
    }
    char *kept = output.data;
    for (const char *at = output.data; *at != '\0'; at++)
        if (*at != ' ')
            *kept++ = *at;
    *kept = '\0';
    const char *result = test_format("%s", (char *)output.data);
    free(output.data);
    return result;
}

static void assert_becomes(const char *text, const char *part)
{
    const char *output = rewritten(text);

    ASSERT_MSG(output != NULL, "`%s` was refused: %s", text, wr_error_cause());
    ASSERT_CONTAINS(output, part);
    ASSERT(strstr(output, "__weir_global") == NULL && strstr(output, "__weir_shared") == NULL);
}

TEST(host_rewrite, tokens_know_their_file_and_line, NEEDS_NOTHING)
{
    const char *text = "# 1 \"before.h\" 1\nfirst\n# 7 \"a\\\"\\303\\251 3.h\" 1\n"
                       "#pragma unroll\nR\"x(\n# 1 \"fake\" 1\n)\")x\" 1'0 '\\''\n"
                       "# 20 \"system.h\" 1 3 4\n/* \n */ last";
    wr_tokens tokens;
    char name[32];

    ASSERT_OK(wr_tokens_scan(text, strlen(text), &tokens));
    ASSERT_EQ(tokens.count, 5);
    ASSERT(wr_token_is(&tokens, 2, "1'0") && wr_token_is(&tokens, 3, "'\\''"));
    ASSERT_EQ(tokens.items[1].line, 8);
    ASSERT_EQ(tokens.items[2].line, 10);
    ASSERT_EQ(tokens.items[4].line, 21);
    ASSERT(!tokens.items[3].in_system_header && tokens.items[4].in_system_header);
    ASSERT_EQ(tokens.include_count, 3);
    wr_tokens_file_name(&tokens, tokens.includes[1], name, sizeof(name));
    ck_assert_str_eq(name, "a\"\xc3\xa9 3.h");
    wr_tokens_free(&tokens);
}

TEST(host_rewrite, a_kernel_is_described_after_its_code, NEEDS_NOTHING)
{
    assert_becomes("__weir_global void k(int *a, T<1, 2> b) { {} } next",
                   "describe<void(int*a,T<1,2>b),k,::__weir::first(0)>::value;next");
    assert_becomes("__weir_bounds(N * (2), 1) __weir_global void k() noexcept(true) {}",
                   "describe<void(),k,::__weir::first(N*(2),1)>");
    assert_becomes("void __weir_global __attribute__((cold)) k(int a = 1) {}", "plain(k)");
    assert_becomes("template __weir_global void a::k<T<(1 > 0)>>(int);", ",a::k<T<(1>0)>>,");
    assert_becomes("__weir_global void k() {}", "ATTRIBUTEvoidk()");

    static const char *const without_code[] = {"__weir_global void k(int);",
                                               "template <class T> __weir_global void k(T) {}",
                                               "template <> __weir_global void k<int>(int);",
                                               "extern template __weir_global void k<int>(int);"};
    for (size_t i = 0; i < COUNT_OF(without_code); i++)
        ASSERT(strstr(rewritten(without_code[i]), "describe") == NULL);
}

TEST(host_rewrite, shared_memory_becomes_thread_local, NEEDS_NOTHING)
{
    assert_becomes("void f() { __weir_shared int a; }", "{staticthread_localinta;}");
    assert_becomes("void f() { static __weir_shared int a; }", "{staticthread_localinta;}");
    assert_becomes("void f() { __weir_shared alignas(8) int a; }", "alignas(8)staticthread_local");
    assert_becomes("void f() { extern __weir_shared T<A, B> a[], b[][2]; }",
                   "{T<A,B>(&a)[]__attribute__((unused))=::__weir::dynamic_shared<decltype(a)>::"
                   "get(),(&b)[][2]");
    assert_becomes("void f() { goto x; extern __weir_shared int a[]; x:; }",
                   "staticthread_localint(&a)[]");
    assert_becomes("namespace n { extern \"C\" { extern __weir_shared int a[]; } }",
                   "extern__threadinta[]__asm__(\"__weir_dynamic_shared\");");
}

TEST(host_rewrite, variables_are_kept_and_functions_are_not, NEEDS_NOTHING)
{
    assert_becomes("static __weir_device alignas(8) int a[f(1)] = {g()};",
                   "static__attribute__((used,retain))");
    assert_becomes("; inline __weir_device int f(int a = 1);", ";inlineintf(");
    assert_becomes("; __weir_device T &T::operator=(T);", ";T&T::");
    assert_becomes("void f() { __weir_shared __weir_device int a; }", "thread_localinta;");
}

TEST(host_rewrite, lookalikes_are_left_alone, NEEDS_NOTHING)
{
    static const char *const texts[] = {"\"__weir_global\"",       "operator<<<int>()",
                                        "texture<limit;",          "f(a,texture<b,c)",
                                        "asm(\"\":::\"memory\");", "}{)(]["};

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        ck_assert_str_eq(rewritten(texts[i]), texts[i]);
}

TEST(host_rewrite, broken_declarations_are_refused, NEEDS_NOTHING)
{
    static const char *const texts[] = {"__weir_global",         "__weir_global int x;",
                                        "__weir_global void k(", "__weir_global >() {}",
                                        "__weir_shared int x",   "extern __weir_shared int x;"};

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        ASSERT_MSG(rewritten(test_format("# 4 \"k.cu\"\n%s", texts[i])) == NULL, "%s", texts[i]);
        ASSERT_CONTAINS(wr_error_cause(), "k.cu:4: error");
    }
}
