#include "copy_model.h"

void model_force(const char *route)
{
    ASSERT(setenv("WEIR_COPY_ROUTE", route, 1) == 0);
}

static bool is_on_host(const struct buffer *buffer)
{
    return buffer->kind == WEIR_MEMORY_PAGEABLE || buffer->kind == WEIR_MEMORY_PINNED;
}

struct buffer model_buffer(int device, weir_memory kind, size_t size, struct test_random *random)
{
    static const char *const names[] = {"pageable", "pinned", "device", "managed"};
    struct buffer buffer = {.name = device > 0 ? "second device" : names[kind],
                            .real = test_alloc(device, kind, size),
                            .shadow = malloc(size),
                            .size = size,
                            .kind = kind};

    ASSERT(buffer.shadow);
    test_random_fill(random, buffer.shadow, size);
    if (is_on_host(&buffer))
        memcpy(buffer.real, buffer.shadow, size);
    else
        ASSERT_OK(weir_memcpy(buffer.real, buffer.shadow, size));
    return buffer;
}

struct buffers model_buffers(size_t size, struct test_random *random)
{
    struct buffers all = {.count = 0};

    all.of[all.count++] = model_buffer(0, WEIR_MEMORY_DEVICE, size, random);
    all.of[all.count++] = model_buffer(0, WEIR_MEMORY_PINNED, size, random);
    all.of[all.count++] = model_buffer(0, WEIR_MEMORY_PAGEABLE, size, random);
    if (test_can(NEEDS_MANAGED))
        all.of[all.count++] = model_buffer(0, WEIR_MEMORY_MANAGED, size, random);
    if (test_can(NEEDS_TWO_DEVICES))
        all.of[all.count++] = model_buffer(1, WEIR_MEMORY_DEVICE, size, random);

    struct buffer *registered = &all.of[all.count++];
    *registered = model_buffer(0, WEIR_MEMORY_PAGEABLE, size, random);
    ASSERT_OK(weir_host_register(registered->real, size));
    registered->name = "registered";
    registered->registered = true;
    return all;
}

void model_free_buffer(const struct buffer *buffer)
{
    if (buffer->registered)
        ASSERT_OK(weir_host_unregister(buffer->real));
    test_free(buffer->real);
    free(buffer->shadow);
}

void model_free(const struct buffers *buffers)
{
    for (size_t i = 0; i < buffers->count; i++)
        model_free_buffer(&buffers->of[i]);
}

void model_compare(const struct buffer *buffer, const char *what)
{
    char *fetched = is_on_host(buffer) ? NULL : malloc(buffer->size);
    const char *got = is_on_host(buffer) ? buffer->real : fetched;
    size_t at = 0;

    ASSERT(got);
    if (fetched)
        ASSERT_OK(weir_memcpy(fetched, buffer->real, buffer->size));
    if (memcmp(got, buffer->shadow, buffer->size) != 0) {
        while (got[at] == buffer->shadow[at])
            at++;
        FAIL("%s: byte %zu of the %s buffer is %#x, not %#x", what, at, buffer->name,
             got[at] & 0xff, buffer->shadow[at] & 0xff);
    }
    free(fetched);
}

void model_copy(const struct buffer *dst, const struct buffer *src, const weir_copy3d *box)
{
    char *to = dst->shadow + ((char *)box->dst - dst->real);
    const char *from = src->shadow + ((const char *)box->src - src->real);

    for (size_t z = 0; z < box->depth; z++)
        for (size_t y = 0; y < box->height; y++)
            memcpy(to + z * box->dst_slice + y * box->dst_pitch,
                   from + z * box->src_slice + y * box->src_pitch, box->width);
}

void model_fill(const struct buffer *dst, const weir_copy3d *box, const void *pattern,
                size_t pattern_size)
{
    char *to = dst->shadow + ((char *)box->dst - dst->real);

    for (size_t z = 0; z < box->depth; z++)
        for (size_t y = 0; y < box->height; y++)
            for (size_t x = 0; x < box->width; x += pattern_size)
                memcpy(to + z * box->dst_slice + y * box->dst_pitch + x, pattern, pattern_size);
}

size_t model_span(const weir_copy3d *box, size_t pitch, size_t slice)
{
    return (box->depth - 1) * slice + (box->height - 1) * pitch + box->width;
}

static size_t random_gap(struct test_random *random, size_t alignment)
{
    return test_random_below(random, 3) == 0 ? 0 : test_random_size(random, 1, 40) * alignment;
}

static void pick_strides(struct test_random *random, const weir_copy3d *box, size_t alignment,
                         size_t *pitch, size_t *slice)
{
    *pitch = box->width + random_gap(random, alignment);
    *slice = test_random_below(random, 2)
                 ? *pitch * (box->height + test_random_below(random, 3))
                 : *pitch * (box->height - 1) + box->width + random_gap(random, alignment);
}

weir_copy3d model_shape(struct test_random *random, int dimensions, size_t element, size_t room,
                        size_t *alignment)
{
    for (;;) {
        size_t used = 1 + test_random_below(random, (size_t)dimensions);
        size_t step = (size_t)1 << test_random_below(random, 5);
        weir_copy3d box = {.height = 1, .depth = 1};

        if (step * element > room)
            continue;
        box.width = test_random_size(random, 1, room / step / element) * step * element;
        if (used > 1)
            box.height = test_random_size(random, 1, room / box.width);
        if (used > 2)
            box.depth = test_random_size(random, 1, room / box.width / box.height);
        pick_strides(random, &box, step, &box.dst_pitch, &box.dst_slice);
        pick_strides(random, &box, step, &box.src_pitch, &box.src_slice);
        *alignment = step;
        if (model_span(&box, box.dst_pitch, box.dst_slice) <= room &&
            model_span(&box, box.src_pitch, box.src_slice) <= room)
            return box;
    }
}

size_t model_offset(struct test_random *random, size_t span, size_t room, size_t alignment)
{
    switch (test_random_below(random, 8)) {
    case 0:
        return 0;
    case 1:
        return room - span;
    default:
        return test_random_below(random, room - span + 1) / alignment * alignment;
    }
}
