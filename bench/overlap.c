/* What it costs to find that the two sides of a copy of a million rows only interleave. The copy is
 * the first item of a batch whose second is bad, so it is checked and never run. */
#include "harness.h"

#include <string.h>

enum { ROWS = 1 << 20, TURNS = 9, DRAWS = 20 };

/* Pageable memory that is never touched needs no more than an address. */
#define ARRAY ((uintptr_t)1 << 44)

static double check_ns(const weir_copy3d *box)
{
    weir_copy3d items[] = {*box, {.width = 1, .height = 1, .depth = 1}};
    double least = 0;

    for (int turn = 0; turn < TURNS; turn++) {
        double start = bench_now_ns();
        weir_status status = weir_memcpy3d_batch_async(items, 2, NULL);
        double time = bench_now_ns() - start;

        BENCH_VERIFY(status == WEIR_ERR_INVALID_VALUE && strstr(weir_error_message(), "item 1"));
        least = turn == 0 || time < least ? time : least;
    }
    return least;
}

/* Even addresses from odd ones, at random strides. */
static weir_copy3d interleaved(struct test_random *random, size_t height, size_t depth)
{
    weir_copy3d box = {(void *)ARRAY, 0, 0, (void *)(ARRAY + 1), 0, 0, 1, height, depth};

    box.dst_pitch = 2 * (500000 + test_random_below(random, 500000));
    box.src_pitch = 2 * (500000 + test_random_below(random, 500000));
    box.dst_slice = height * box.dst_pitch + 2 * test_random_below(random, 500000);
    box.src_slice = height * box.src_pitch + 2 * test_random_below(random, 500000);
    return box;
}

static void report_worst(const char *name, size_t least_height, size_t most_height)
{
    struct test_random random = test_random_seed(1);
    double worst = 0;

    if (!bench_selected(name))
        return;
    for (size_t height = least_height; height <= most_height; height *= 2) {
        for (int draw = 0; draw < DRAWS; draw++) {
            weir_copy3d box = interleaved(&random, height, ROWS / height);
            double time = check_ns(&box);

            worst = time > worst ? time : worst;
        }
    }
    bench_figure(name, worst / 1000, "us", BENCH_NO_BOUND, 0);
}

static void report_faces(const char *name, uintptr_t distance)
{
    const size_t side = 1024, pitch = 8 * (side + 2), slice = pitch * (side + 2);
    weir_copy3d faces = {(void *)ARRAY, pitch, slice, (void *)(ARRAY + distance), pitch, slice, 8,
                         side,          side};

    if (bench_selected(name))
        bench_figure(name, check_ns(&faces) / 1000, "us", BENCH_NO_BOUND, 0);
}

int main(int argc, char **argv)
{
    bench_start(argc, argv);
    report_faces("overlap test, faces of two arrays", 16 * GIB);
    report_faces("overlap test, faces of one array", 8 * KIB);
    report_worst("overlap test, worst rows of unrelated pitches", ROWS, ROWS);
    report_worst("overlap test, worst boxes of unrelated strides", 2, ROWS / 2);
    return bench_finish();
}
