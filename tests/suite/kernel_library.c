/* The device library, by difference: each backend must give the bits that a GPU gave. */
#include "kernel_support.h"

#include <stdio.h>

#define FOLDER "tests/kernels/library/"

static int rows_of(const char *text, const char *kernel)
{
    const char *start = test_format("%s ", kernel);
    int count = 0;

    for (; *text != '\0'; text = strchr(text, '\n') + 1)
        count += strncmp(text, start, strlen(start)) == 0;
    return count;
}

static void compare_with_the_record(const char *file)
{
    const char *recorded = test_read_file(test_source_path(FOLDER "recorded.txt"), NULL),
               *wrong = "";
    struct test_child child = test_run_program(
        WORDS(test_build_path(FOLDER "rows"), test_source_path(test_format(FOLDER "%s", file))));

    ASSERT_MSG(child.exit_code == 0 && *child.output != '\0', "%s", child.output);
    for (const char *at = child.output; *at != '\0'; at = strchr(at, '\n') + 1) {
        char kernel[64], row[16], digest[32], line[16];

        if (sscanf(at, "%63s %15s %31s line %15s", kernel, row, digest, line) != 4)
            continue;
        ASSERT_EQ(rows_of(child.output, kernel), rows_of(recorded, kernel));
        if (strstr(recorded, test_format("%s %s %s\n", kernel, row, digest)) == NULL)
            wrong = test_format("%s\n%s:%s: row %s of %s", wrong, file, line, row, kernel);
    }
    ASSERT_MSG(*wrong == '\0', "these differ from the GPU's:%s", wrong);
}

TEST(kernel_library, stated_roundings_give_the_gpus_bits, NEEDS_KERNELS)
{
    compare_with_the_record("rounding.cu");
}

TEST(kernel_library, overloads_and_intrinsics_give_the_gpus_types_and_bits, NEEDS_KERNELS)
{
    compare_with_the_record("overloads.cu");
}

TEST(kernel_library, half_and_bfloat16_give_the_gpus_bits, NEEDS_KERNELS | NEEDS_HEAVY)
{
    compare_with_the_record("small_floats.cu");
}

TEST(kernel_library, cooperative_groups_give_the_gpus_results, NEEDS_KERNELS | NEEDS_HEAVY)
{
    compare_with_the_record("groups.cu");
}

TEST(kernel_library, what_hip_sources_expect_is_there, NEEDS_KERNELS | NEEDS_HEAVY)
{
    compare_with_the_record("hip_habits.cu");
}

TEST(kernel_library, a_cuda_sources_own_definitions_win, NEEDS_KERNELS)
{
    compare_with_the_record("cuda_habits.cu");
}

TEST(kernel_library, the_largest_cooperative_grid_meets_at_its_barriers,
     NEEDS_KERNELS | NEEDS_HEAVY)
{
    weir_kernel kernel = kernel_of(module_from_file(FOLDER "groups.cu", NULL), "pass_round");
    unsigned threads, blocks;
    int rounds = 3;

    ASSERT_OK(weir_kernel_suggest_block(kernel, 0, &threads, &blocks));
    size_t count = (size_t)threads * blocks;
    unsigned *cells = test_alloc(0, WEIR_MEMORY_PAGEABLE, count * sizeof(*cells));
    for (size_t i = 0; i < count; i++)
        cells[i] = (unsigned)i;
    unsigned *data = on_device(cells, count * sizeof(*cells));

    ASSERT_STATUS(weir_launch_cooperative(kernel, LINE_OF(blocks + 1), LINE_OF(threads), 0,
                                          ARGS(&data, &rounds), NULL),
                  WEIR_ERR_LAUNCH_RESOURCES);
    ASSERT_OK(weir_launch_cooperative(kernel, LINE_OF(blocks), LINE_OF(threads), 0,
                                      ARGS(&data, &rounds), NULL));
    ASSERT_OK(weir_memcpy(cells, data, count * sizeof(*cells)));
    for (size_t i = 0; i < count; i++)
        ASSERT_EQ(cells[i], (i + (size_t)rounds * threads) % count + (size_t)rounds);
    test_free(cells);
}
