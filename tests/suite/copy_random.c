/* Seeded random shapes, offsets and kinds of memory against a plain loop, by each route in turn. */
#include "copy_model.h"

#include <stdio.h>

/* Sources and destinations are separate sets of buffers. */
struct scene {
    struct test_random random;
    struct buffers dsts, srcs;
    weir_stream stream;
    char what[256];
};

static const struct buffer *pick(struct scene *scene, const struct buffers *buffers)
{
    /* The first is device memory, which has the most routes. */
    size_t index = test_random_below(&scene->random, buffers->count + 2);

    return &buffers->of[index < buffers->count ? index : 0];
}

static void describe(struct scene *scene, const char *from, const weir_copy3d *box)
{
    (void)snprintf(scene->what, sizeof(scene->what),
                   "%zu x %zu x %zu from %s %p (%zu, %zu) to %p (%zu, %zu)", box->width,
                   box->height, box->depth, from, box->src, box->src_pitch, box->src_slice,
                   box->dst, box->dst_pitch, box->dst_slice);
}

/* A box whose destination lies in `room` bytes from `start`. */
static weir_copy3d place_box(struct scene *scene, const struct buffer *dst, size_t start,
                             size_t room, const struct buffer *src, int dimensions, size_t element)
{
    size_t alignment = 1;
    weir_copy3d box = model_shape(&scene->random, dimensions, element, room, &alignment);

    box.dst = dst->real + start +
              model_offset(&scene->random, model_span(&box, box.dst_pitch, box.dst_slice), room,
                           alignment);
    box.src =
        src->real + model_offset(&scene->random, model_span(&box, box.src_pitch, box.src_slice),
                                 src->size, alignment);
    return box;
}

static weir_status copy_by_simplest_call(const weir_copy3d *box, weir_stream stream, bool waits)
{
    if (box->depth > 1)
        return waits ? weir_memcpy3d(box) : weir_memcpy3d_async(box, stream);
    if (box->height == 1)
        return waits ? weir_memcpy(box->dst, box->src, box->width)
                     : weir_memcpy_async(box->dst, box->src, box->width, stream);
    return waits ? weir_memcpy2d(box->dst, box->dst_pitch, box->src, box->src_pitch, box->width,
                                 box->height)
                 : weir_memcpy2d_async(box->dst, box->dst_pitch, box->src, box->src_pitch,
                                       box->width, box->height, stream);
}

static void check_copy(struct scene *scene, const struct buffer *dst, const struct buffer *src,
                       const weir_copy3d *box)
{
    bool waits = test_random_below(&scene->random, 4) == 0;

    describe(scene, src->name, box);
    ASSERT_OK(copy_by_simplest_call(box, scene->stream, waits));
    if (!waits && (dst->kind != WEIR_MEMORY_PAGEABLE || dst->registered))
        ASSERT_OK(weir_stream_sync(scene->stream));
    model_copy(dst, src, box);
    model_compare(dst, scene->what);
}

static void check_fill(struct scene *scene, const struct buffer *dst, const weir_copy3d *box,
                       size_t size)
{
    unsigned char pattern[128];
    size_t count = box->width / size;

    test_random_fill(&scene->random, pattern, size);
    if (test_random_below(&scene->random, 8) == 0)
        memset(pattern, pattern[0], size);
    describe(scene, test_format("a pattern of %zu", size), box);
    model_fill(dst, box, pattern, size);
    if (box->depth > 1 || (size > 1 && box->height > 1))
        ASSERT_OK(weir_fill3d_async(box->dst, box->dst_pitch, box->dst_slice, pattern, size, count,
                                    box->height, box->depth, scene->stream));
    else if (size > 1)
        ASSERT_OK(weir_fill_async(box->dst, pattern, size, count, scene->stream));
    else if (box->height > 1)
        ASSERT_OK(weir_memset2d_async(box->dst, box->dst_pitch, pattern[0] - 256, count,
                                      box->height, scene->stream));
    else
        ASSERT_OK(weir_memset_async(box->dst, pattern[0] + 512, count, scene->stream));
    memset(pattern, 0, size);
    ASSERT_OK(weir_stream_sync(scene->stream));
    model_compare(dst, scene->what);
}

static void random_copy(struct scene *scene)
{
    const struct buffer *dst = pick(scene, &scene->dsts);
    const struct buffer *src = pick(scene, &scene->srcs);
    weir_copy3d box = place_box(scene, dst, 0, dst->size, src, 3, 1);

    check_copy(scene, dst, src, &box);
}

static void random_fill(struct scene *scene)
{
    const struct buffer *dst = pick(scene, &scene->dsts);
    size_t size = test_random_size(&scene->random, 1, 128);
    weir_copy3d box = place_box(scene, dst, 0, dst->size, dst, 3, size);

    check_fill(scene, dst, &box, size);
}

/* Each item writes a stretch of its own. Kinds change at every item, now and then, or never. */
static void random_batch(struct scene *scene)
{
    enum { MAX_ITEMS = 300 };
    static weir_copy3d boxes[MAX_ITEMS];
    static weir_copy flat[MAX_ITEMS];
    size_t count = test_random_size(&scene->random, 1, MAX_ITEMS);
    size_t steadiness = test_random_size(&scene->random, 1, 1000);
    int dimensions = test_random_below(&scene->random, 2) ? 3 : 1;
    const struct buffer *dst = NULL;
    const struct buffer *src = NULL;

    for (size_t i = 0; i < count; i++) {
        if (!dst || test_random_below(&scene->random, steadiness) == 0) {
            dst = pick(scene, &scene->dsts);
            src = pick(scene, &scene->srcs);
        }
        size_t room = dst->size / count / 16 * 16;
        boxes[i] = place_box(scene, dst, i * room, room, src, dimensions, 1);
        if (test_random_below(&scene->random, 16) == 0)
            boxes[i] = (weir_copy3d){0};
        else
            model_copy(dst, src, &boxes[i]);
        flat[i] = (weir_copy){boxes[i].dst, boxes[i].src, boxes[i].width};
    }
    ASSERT_OK(dimensions == 1 ? weir_memcpy_batch_async(flat, count, scene->stream)
                              : weir_memcpy3d_batch_async(boxes, count, scene->stream));
    memset(boxes, 0, sizeof(boxes));
    memset(flat, 0, sizeof(flat));
    ASSERT_OK(weir_stream_sync(scene->stream));
    for (size_t i = 0; i < scene->dsts.count; i++)
        model_compare(&scene->dsts.of[i], test_format("a %dD batch of %zu", dimensions, count));
}

static struct scene open_scene(const char *route, size_t size)
{
    struct scene scene = {.random = test_random_seed(size + (size_t)route[0])};

    model_force(route);
    scene.dsts = model_buffers(size, &scene.random);
    scene.srcs = model_buffers(size, &scene.random);
    scene.stream = test_stream(0, 0);
    return scene;
}

static void close_scene(const struct scene *scene)
{
    for (size_t i = 0; i < scene->srcs.count; i++)
        model_compare(&scene->srcs.of[i], "a source");
    model_free(&scene->dsts);
    model_free(&scene->srcs);
}

static void enable_peers(void)
{
    for (int device = 0; device < 2 && test_can(NEEDS_TWO_DEVICES); device++) {
        bool possible = false;

        ASSERT_OK(weir_peer_query(device, 1 - device, &possible));
        if (possible)
            ASSERT_OK(weir_peer_enable(device, 1 - device));
    }
}

static void small_work(const char *route)
{
    struct scene scene = open_scene(route, 96 * KIB + 5);
    int rounds = test_scaled(test_machine.gpu ? 1500 : 300);

    for (int round = 0; round < rounds; round++) {
        if (round == rounds / 2)
            enable_peers();
        random_copy(&scene);
        random_fill(&scene);
        if (round % 4 == 0)
            random_batch(&scene);
    }
    close_scene(&scene);
}

/* Large enough to be staged in chunks, to wake the threads, and to take several hops. */
static void large_work(const char *route)
{
    static const weir_copy3d shapes[] = {
        {.width = 17 * MIB + 3, .height = 1, .depth = 1},
        {NULL, 40, 0, NULL, 24, 0, .width = 24, .height = 100003, .depth = 1},
        {NULL, 4099, 4099 * 33, NULL, 4104, 140001, .width = 4095, .height = 31, .depth = 45},
        {NULL, MIB + 9, 0, NULL, MIB + 16, 0, .width = MIB + 1, .height = 3, .depth = 1}};
    struct scene scene = open_scene(route, 17 * MIB + 64);
    size_t cases = scene.dsts.count * scene.srcs.count * COUNT_OF(shapes);
    /* A CPU is given a seeded quarter of the cases. */
    size_t taken = (size_t)test_scaled((int)cases / (test_machine.gpu ? 1 : 4));

    for (size_t i = 0; i < scene.dsts.count * scene.srcs.count; i++) {
        const struct buffer *dst = &scene.dsts.of[i / scene.srcs.count];
        const struct buffer *src = &scene.srcs.of[i % scene.srcs.count];

        for (size_t k = 0; k < COUNT_OF(shapes); k++) {
            weir_copy3d box = shapes[k];

            if (test_random_below(&scene.random, cases) >= taken)
                continue;
            box.dst = dst->real + test_random_below(&scene.random, 32);
            box.src = src->real + test_random_below(&scene.random, 32);
            check_copy(&scene, dst, src, &box);
            box.width -= box.width % 7;
            if (i % scene.srcs.count == k)
                check_fill(&scene, dst, &box, 7);
        }
    }
    for (int round = 0; round < test_scaled(test_machine.gpu ? 10 : 3); round++)
        random_batch(&scene);
    close_scene(&scene);
}

#define BY_EACH_ROUTE(work, needs)                                                                 \
    TEST(copy_random, work##_by_the_planned_route, needs)                                          \
    {                                                                                              \
        work("auto");                                                                              \
    }                                                                                              \
    TEST(copy_random, work##_without_kernels, needs)                                               \
    {                                                                                              \
        work("vendor");                                                                            \
    }                                                                                              \
    TEST(copy_random, work##_by_kernels, (needs) | NEEDS_KERNELS)                                  \
    {                                                                                              \
        work("kernel");                                                                            \
    }                                                                                              \
    TEST(copy_random, work##_staged, needs)                                                        \
    {                                                                                              \
        work("staged");                                                                            \
    }

BY_EACH_ROUTE(small_work, NEEDS_NOTHING)
/* ThreadSanitizer would take minutes over these; it sees the threads in the copy_order suite. */
BY_EACH_ROUTE(large_work, NEEDS_HEAVY | NEEDS_NO_TSAN)

/* Narrow rows whose alignment the pattern's size divides have a kernel of their own. */
TEST(copy_random, narrow_fills_of_every_alignment_and_pattern_size, NEEDS_KERNELS)
{
    struct scene scene = open_scene("kernel", 512 * KIB);

    for (size_t alignment = 1; alignment <= 32; alignment *= 2) {
        for (size_t size = 1; size <= 32; size *= 2) {
            for (size_t count = 1; count <= 3; count += 2) {
                const struct buffer *dst = pick(&scene, &scene.dsts);
                size_t width = count * (size > alignment ? size : alignment);
                weir_copy3d box = {.dst = dst->real + -(uintptr_t)dst->real % 64 + alignment,
                                   .dst_pitch = width + 2 * alignment,
                                   .dst_slice = 601 * (width + 2 * alignment),
                                   .width = width,
                                   .height = 600,
                                   .depth = 3};

                check_fill(&scene, dst, &box, size);
            }
        }
    }
    close_scene(&scene);
}

/* Large enough to go round the staging ring, and for the host to store past its cache. */
TEST(copy_random, very_large_pageable_transfers, NEEDS_HEAVY | NEEDS_NO_TSAN | NEEDS_FULL_SIZE)
{
    static const weir_copy3d shapes[] = {
        {.width = 129 * MIB + 3, .height = 1, .depth = 1},
        {NULL, 4099, 0, NULL, 4101, 0, .width = 4097, .height = 32800, .depth = 1}};
    struct scene scene = {.random = test_random_seed(1), .stream = test_stream(0, 0)};
    struct buffer sides[] = {model_buffer(0, WEIR_MEMORY_DEVICE, 130 * MIB, &scene.random),
                             model_buffer(0, WEIR_MEMORY_PAGEABLE, 130 * MIB, &scene.random)};

    for (size_t i = 0; i < 2 * COUNT_OF(shapes); i++) {
        const struct buffer *dst = &sides[i % 2];
        const struct buffer *src = &sides[1 - i % 2];
        weir_copy3d box = shapes[i / 2];

        box.dst = dst->real + 5 + i;
        box.src = src->real + 64 - i;
        check_copy(&scene, dst, src, &box);
    }
    model_free_buffer(&sides[0]);
    model_free_buffer(&sides[1]);
}
