/* Strided copies within one array: refused if the sides share a byte, and right if not (R6). */
#include "tests/suite/copy_model.h"

enum { SIZE = 1024, ROUNDS = 400 };

static weir_copy3d random_box(struct test_random *random, char *array, size_t depth)
{
    weir_copy3d box = {.dst = array + test_random_below(random, 60),
                       .src = array + test_random_below(random, 60),
                       .width = 1 + test_random_below(random, 4),
                       .height = 1 + test_random_below(random, 5),
                       .depth = depth};

    box.dst_pitch = box.width + test_random_below(random, 20);
    box.src_pitch = box.width + test_random_below(random, 20);
    box.dst_slice = box.height * box.dst_pitch + test_random_below(random, 20);
    box.src_slice = box.height * box.src_pitch + test_random_below(random, 20);
    return box;
}

static weir_status verdict(const weir_copy3d *box, const char *array)
{
    bool written[SIZE] = {false}, read[SIZE] = {false}, moves = false, shared = false;

    for (size_t i = 0; i < box->width * box->height * box->depth; i++) {
        size_t x = i % box->width, y = i / box->width % box->height;
        size_t z = i / box->width / box->height;
        const char *dst = (char *)box->dst + z * box->dst_slice + y * box->dst_pitch + x;
        const char *src = (const char *)box->src + z * box->src_slice + y * box->src_pitch + x;

        written[dst - array] = read[src - array] = true;
        moves |= dst != src;
        shared |= read[dst - array] || written[src - array];
    }
    return moves && shared ? WEIR_ERR_OVERLAP : WEIR_OK;
}

static weir_status copy_by(size_t call, const weir_copy3d *box)
{
    weir_copy3d items[] = {{0}, *box};

    if (call == 0)
        return weir_memcpy2d(box->dst, box->dst_pitch, box->src, box->src_pitch, box->width,
                             box->height);
    return call == 1 ? weir_memcpy3d(box) : weir_memcpy3d_batch_async(items, 2, NULL);
}

TEST(copy_overlap, is_exact_whatever_the_strides, NEEDS_NOTHING)
{
    struct test_random random = test_random_seed(1);
    struct buffers all = model_buffers(SIZE, &random);
    size_t refused = 0;

    for (size_t round = 0; round < ROUNDS; round++) {
        const struct buffer *buffer = &all.of[test_random_below(&random, all.count)];
        size_t call = round % 3, depth = call == 0 ? 1 : 1 + test_random_below(&random, 4);
        weir_copy3d box = random_box(&random, buffer->real, depth);
        weir_status expected = verdict(&box, buffer->real);

        ASSERT_STATUS(copy_by(call, &box), expected);
        if (expected == WEIR_OK)
            model_copy(buffer, buffer, &box);
        else
            ASSERT_MESSAGE(call == 2 ? "item 1: the rows" : "overlap");
        refused += expected != WEIR_OK;
        ASSERT_OK(weir_device_sync(0));
        model_compare(buffer, "a copy within one array");
    }
    ASSERT(refused > ROUNDS / 10 && refused < ROUNDS - ROUNDS / 10);
    model_free(&all);
}

TEST(copy_overlap, a_long_source_may_reach_a_short_destination, NEEDS_NOTHING)
{
    char *array = test_alloc(0, WEIR_MEMORY_DEVICE, SIZE);

    ASSERT_REFUSED(WEIR_ERR_OVERLAP, weir_memcpy2d, array + 900, 8, array, 300, 8, 4);
    ASSERT_REFUSED(WEIR_ERR_OVERLAP, weir_memcpy2d, array, 300, array + 900, 8, 8, 4);
}
