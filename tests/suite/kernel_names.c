/* Kernels and variables go by the names that the source gives them. */
#include "kernel_support.h"

#define SOURCE "tests/kernels/names.cu"

TEST(kernel_names, a_kernel_is_found_however_its_name_is_spelled, NEEDS_KERNELS)
{
    static const struct {
        const char *name;
        int number;
    } kernels[] = {{"plain", 1},
                   {"_Z5plainPi", 1},
                   {"hidden", 2},
                   {"twice(int *)", 3},
                   {"twice(unsigned*)", 4},
                   {"once", 5},
                   {"once<5>", 5},
                   {"md::hidden", 6},
                   {"md::step<double, double3, false>", 7},
                   {" ::md::step< double,double3,true >(int*)", 8},
                   {"md::mixed<const uint4 *, 9, -1>", 9},
                   {"md::mixed<uint4 const*, 0x9ul, (short)-1>", 9},
                   {"md::mixed<box<box<std::uint64_t> >, 10, 0>", 10},
                   {"md::mixed<box<box<long unsigned int>>, 10, 0>", 10},
                   {"md::mixed<long, 11, 0>", 11},
                   {"md::mixed<long long, 11, 0>", 11},
                   {"md::face<(side)0>", 12},
                   {"md::face<1>", 13},
                   {"last", 14}};
    weir_module module = module_from_file(SOURCE, NULL);
    int value = 0, *out = on_device(&value, sizeof(value));

    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        run_kernel(kernel_of(module, kernels[i].name), 1, 1, ARGS(&out));
        ASSERT_OK(weir_memcpy(&value, out, sizeof(value)));
        ASSERT_MSG(value == kernels[i].number, "%s stored %d", kernels[i].name, value);
    }
}

TEST(kernel_names, a_miss_offers_the_choice, NEEDS_KERNELS)
{
    const char *const missing[] = {"plai",  "md",        "step", "::", "once<6>", "once<5",
                                   "twice", "md::table", "<",    "(",  ">)(<",    "plain(const,"};
    weir_module module = module_from_file(SOURCE, NULL);
    weir_kernel kernel = NULL;

    for (size_t i = 0; i < COUNT_OF(missing); i++)
        ASSERT_STATUS(weir_module_kernel(module, missing[i], &kernel), WEIR_ERR_NOT_FOUND);
    ASSERT_STATUS(weir_module_kernel(module, "md::step<float>", &kernel), WEIR_ERR_NOT_FOUND);
    ASSERT(kernel == NULL && kernel_of(module, "plain") == kernel_of(module, "plain"));
    ASSERT_MESSAGE(
        "\"md::step<double, double3, false>(int*)\", \"md::step<double, double3, true>(int*)\"");
}

TEST(kernel_names, a_variable_is_found_in_its_namespace, NEEDS_KERNELS)
{
    weir_module module = module_from_file(SOURCE, NULL);
    int table[4];
    size_t size;
    void *ptr;

    ASSERT_STATUS(weir_module_global(module, "table", &ptr, &size), WEIR_ERR_NOT_FOUND);
    ASSERT_OK(weir_module_global(module, "md::inner::total", &ptr, &size));
    ASSERT_EQ(size, sizeof(double));
    ASSERT_OK(weir_module_global(module, "md::table", &ptr, &size));
    ASSERT_OK(weir_memcpy(table, ptr, sizeof(table)));
    ASSERT(size == sizeof(table) && table[3] == 4);
}

TEST(kernel_names, weir_cc_lists_names_that_can_be_looked_up, NEEDS_KERNELS)
{
    const char *path = test_scratch_path("names.img");
    weir_module module;
    int kernels = 0, variables = 0;
    void *ptr;

    ASSERT_EQ(run_weir_cc(WORDS(test_source_path(SOURCE), "-o", path)).exit_code, 0);
    ASSERT_OK(weir_module_load_file(0, path, &module));
    struct test_child listed = run_weir_cc(WORDS("--list", path));
    ASSERT_MSG(listed.exit_code == 0, "%s", listed.output);
    ASSERT_CONTAINS(listed.output, "kernel md::mixed<const uint4*, 9, -1>(int*)\n");
    ck_assert_str_eq(run_weir_cc(WORDS("--list", test_source_path(SOURCE))).output, listed.output);

    for (char *rest = (char *)listed.output, *line; *(line = strsep(&rest, "\n")) != '\0';) {
        const char *name = strchr(line, ' ') + 1;

        if (*line == 'k')
            kernels += kernel_of(module, name) != NULL;
        else
            variables += weir_module_global(module, name, &ptr, NULL) == WEIR_OK;
    }
    ASSERT(kernels == 16 && variables == 3);
}
