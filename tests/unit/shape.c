/* The overlap of strided shapes, against a walk over their rows. */
#include "tests/support/harness.h"

#include "common/base/shape.h"

static wr_span row_of(const wr_shape *shape, size_t row)
{
    uintptr_t start =
        shape->start + row / shape->height * shape->slice + row % shape->height * shape->pitch;

    return (wr_span){start, start + shape->width};
}

static bool walk_meets(const wr_shape *a, const wr_shape *b, uintptr_t *first)
{
    for (size_t i = 0, j = 0; i < a->height * a->depth && j < b->height * b->depth;) {
        wr_span row_a = row_of(a, i), row_b = row_of(b, j);

        *first = wr_max(row_a.start, row_b.start);
        if (*first < wr_min(row_a.end, row_b.end))
            return true;
        if (row_a.end < row_b.end)
            i++;
        else
            j++;
    }
    return false;
}

/* Not simplified. A gap is often absent, and a stride is often that of `like`. */
static wr_shape random_shape(struct test_random *random, size_t widest, size_t gap,
                             const wr_shape *like)
{
    wr_shape shape = {.start = test_random_size(random, 1, 8 * gap),
                      .width = test_random_size(random, 1, widest),
                      .height = test_random_size(random, 1, 40),
                      .depth = test_random_size(random, 1, 40)};

    shape.pitch = shape.width + test_random_below(random, gap);
    if (test_random_below(random, 4) == 0)
        shape.pitch = wr_max(shape.width, like->pitch);

    size_t plane = wr_shape_plane_span(&shape);
    size_t slices[] = {plane, shape.height * shape.pitch, wr_max(plane, like->slice),
                       plane + test_random_below(random, gap),
                       plane + test_random_below(random, 40 * gap)};
    shape.slice = slices[test_random_below(random, COUNT_OF(slices))];
    return shape;
}

static wr_shape simplest(const wr_shape *s)
{
    return wr_shape_make(s->start, s->width, s->pitch, s->height, s->slice, s->depth);
}

TEST(shape, the_first_common_run_is_found, NEEDS_NOTHING)
{
    static const size_t scales[][2] = {{4, 8}, {3, 100}, {8, 5000}, {GIB, 1000 * GIB}};
    struct test_random random = test_random_seed(1);
    int met = 0, interleaved = 0;

    for (size_t round = 0; round < 200000; round++) {
        const size_t *scale = scales[round % COUNT_OF(scales)];
        wr_shape a = random_shape(&random, scale[0], scale[1], &(wr_shape){0});
        wr_shape b = random_shape(&random, scale[0], scale[1], &a);
        wr_shape simple_a = simplest(&a), simple_b = simplest(&b);
        wr_span common;
        uintptr_t first;
        bool meets = walk_meets(&a, &b, &first);

        ASSERT_EQ(wr_shapes_meet(&simple_a, &simple_b, &common), meets);
        met += meets;
        interleaved += !meets && a.start < wr_shape_end(&b) && b.start < wr_shape_end(&a);
        if (!meets)
            continue;
        ASSERT_EQ(common.start, first);

        wr_shape last = wr_shape_flat(common.end - 1, 1);
        ASSERT(common.end > first && walk_meets(&a, &last, &first) &&
               walk_meets(&b, &last, &first));
    }
    ASSERT(met > 20000 && interleaved > 20000);
}

/* Row by row, these would not finish. */
TEST(shape, huge_boxes_of_one_array_take_few_steps, NEEDS_NOTHING)
{
    const size_t side = 1000003, pitch = 8 * side, slice = pitch * side;
    wr_shape face = wr_shape_make(0, 8, pitch, side, slice, side);
    wr_shape inside =
        wr_shape_make(slice + pitch + 8, pitch - 16, pitch, side - 2, slice, side - 2);
    wr_span common;

    ASSERT(!wr_shapes_meet(&face, &inside, &common));
    inside.start--;
    ASSERT(wr_shapes_meet(&inside, &face, &common));
    ASSERT_EQ(common.start, slice + pitch + 7);
}

TEST(shape, huge_shapes_of_unrelated_strides_take_few_steps, NEEDS_NOTHING)
{
    /* Each run of `behind` gains a byte on the run of `ahead` before which it starts. */
    const size_t stride = 2 * GIB, lead = GIB + 7;

    for (size_t count = lead; count <= lead + 1; count++) {
        wr_shape ahead = wr_shape_make(lead, 1, stride, count, 0, 1);
        wr_shape behind = wr_shape_make(0, 1, stride + 1, count, 0, 1);
        wr_shape ahead_box = wr_shape_make(lead, 1, 2, 2, stride, count);
        wr_shape behind_box = wr_shape_make(0, 1, 3, 2, stride + 1, count - 3);
        wr_span common, in_boxes;

        ASSERT_EQ(wr_shapes_meet(&ahead, &behind, &common), count > lead);
        ASSERT_EQ(wr_shapes_meet(&ahead_box, &behind_box, &in_boxes), count > lead);
        if (count > lead) {
            ASSERT_EQ(common.start, lead * (stride + 1));
            ASSERT_EQ(in_boxes.start, (lead - 3) * (stride + 1) + 3);
        }
    }
}
