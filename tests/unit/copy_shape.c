/* The geometry of boxes, against byte-by-byte enumeration. */
#include "tests/support/harness.h"

#include "common/copy/launch.h"

enum { SPACE = 4096, ROUNDS = 20000 };

static char space[2 * SPACE];

/* Gaps are often absent, so that boxes fold. */
static size_t random_stride(struct test_random *random, size_t least, size_t even)
{
    return test_random_below(random, 2) ? even : least + test_random_below(random, 9);
}

static weir_copy3d random_box(struct test_random *random)
{
    weir_copy3d box = {.dst = space + test_random_below(random, 200),
                       .src = space + test_random_below(random, 200),
                       .width = 1 + test_random_below(random, 6),
                       .height = 1 + test_random_below(random, 4),
                       .depth = 1 + test_random_below(random, 4)};

    box.dst_pitch = random_stride(random, box.width, box.width);
    box.src_pitch = random_stride(random, box.width, box.width);
    box.dst_slice = random_stride(random, (box.height - 1) * box.dst_pitch + box.width,
                                  box.height * box.dst_pitch);
    box.src_slice = random_stride(random, (box.height - 1) * box.src_pitch + box.width,
                                  box.height * box.src_pitch);
    return box;
}

/* Appends the offsets in `space` of each byte's two ends, in order. */
static size_t enumerate(const weir_copy3d *box, size_t (*pairs)[2], size_t count)
{
    for (size_t z = 0; z < box->depth; z++) {
        for (size_t y = 0; y < box->height; y++) {
            for (size_t x = 0; x < box->width; x++, count++) {
                pairs[count][0] = (size_t)((char *)box->dst - space) + z * box->dst_slice +
                                  y * box->dst_pitch + x;
                pairs[count][1] = (size_t)((const char *)box->src - space) + z * box->src_slice +
                                  y * box->src_pitch + x;
            }
        }
    }
    return count;
}

static size_t want[SPACE][2], got[SPACE][2];

TEST(copy_shape, folding_keeps_the_bytes_and_leaves_nothing_to_fold, NEEDS_NOTHING)
{
    struct test_random random = test_random_seed(1);

    for (int round = 0; round < ROUNDS; round++) {
        weir_copy3d box = random_box(&random);
        size_t count = enumerate(&box, want, 0);
        size_t runs = 1;

        wr_box_fold(&box);
        ASSERT_EQ(enumerate(&box, got, 0), count);
        ASSERT(memcmp(got, want, count * sizeof(want[0])) == 0);
        for (size_t i = 1; i < count; i++)
            runs += want[i][0] != want[i - 1][0] + 1 || want[i][1] != want[i - 1][1] + 1;
        ASSERT_EQ(runs == 1, wr_box_rows(&box) == 1);
        ASSERT(box.depth == 1 || box.height > 1);
        ASSERT(box.depth == 1 || box.dst_slice != box.height * box.dst_pitch ||
               box.src_slice != box.height * box.src_pitch);
    }
}

TEST(copy_shape, pieces_cover_a_box_in_order_within_their_limit, NEEDS_NOTHING)
{
    struct test_random random = test_random_seed(3);

    for (int round = 0; round < ROUNDS; round++) {
        weir_copy3d box = random_box(&random);
        size_t limit = test_random_size(&random, 1, 128);
        wr_cut cut = wr_cut_box(&box, limit);
        size_t count = 0;

        ASSERT(wr_cut_piece_bytes(&cut) <= limit);
        for (size_t i = 0; i < cut.count; i++) {
            weir_copy3d piece = wr_cut_piece(&cut, i);

            ASSERT(!wr_box_is_empty(&piece) && wr_box_bytes(&piece) <= wr_cut_piece_bytes(&cut));
            ASSERT_EQ(wr_cut_column(&cut, i), count % box.width);
            count = enumerate(&piece, got, count);
        }
        ASSERT_EQ(count, enumerate(&box, want, 0));
        ASSERT(memcmp(got, want, count * sizeof(want[0])) == 0);
    }
}

TEST(copy_shape, spans_count_past_32_bits_and_report_overflow, NEEDS_NOTHING)
{
    weir_copy3d box = {.width = 8, .height = 5 * GIB, .depth = 3};
    size_t span = 0;

    ASSERT_EQ(wr_box_span(&box, 16, 100 * GIB, &span), WR_SHAPE_SOUND);
    ASSERT_EQ(span, 280 * GIB - 8);
    ASSERT_EQ(wr_box_span(&box, 16, 80 * GIB - 8, &span), WR_SHAPE_SOUND);
    ASSERT_EQ(wr_box_span(&box, 16, 80 * GIB - 9, &span), WR_SHAPE_SHORT_SLICE);
    ASSERT_EQ(wr_box_span(&box, 7, 100 * GIB, &span), WR_SHAPE_SHORT_PITCH);
    ASSERT_EQ(wr_box_span(&box, 4 * GIB, SIZE_MAX, &span), WR_SHAPE_OVERFLOW);
    ASSERT_EQ(wr_box_span(&box, 16, SIZE_MAX / 2, &span), WR_SHAPE_OVERFLOW);
}

TEST(copy_shape, the_kernels_divide_exactly, NEEDS_NOTHING)
{
    struct test_random random = test_random_seed(4);

    for (int round = 0; round < 10 * ROUNDS; round++) {
        uint64_t value = round < 93 ? wr_max(1, ((size_t)1 << round / 3) + round % 3 - 1)
                                    : test_random_size(&random, 1, GIB);
        wr_divisor by = wr_divisor_of((unsigned)value);
        uint64_t top = INT32_MAX / value * value;
        uint64_t tries[] = {0, value - 1, value, top - 1, top, INT32_MAX};

        for (size_t i = 0; i < COUNT_OF(tries); i++)
            ASSERT_EQ(tries[i] * by.multiplier >> by.shift, tries[i] / value);
    }
}
