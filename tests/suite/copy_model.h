/* Buffers of each kind of memory with a shadow in ordinary memory. A test does the same to both,
 * the shadow by a plain loop, and compares whole buffers, so every byte that is not written is a
 * guard.
 */
#ifndef WEIR_TESTS_COPY_MODEL_H
#define WEIR_TESTS_COPY_MODEL_H

#include "tests/support/harness.h"

enum { MAX_BUFFERS = 8 };

struct buffer {
    const char *name;
    char *real, *shadow;
    size_t size;
    weir_memory kind;
    bool registered;
};

/* One buffer of each kind that the machine has, and one on a second device if it has that. */
struct buffers {
    struct buffer of[MAX_BUFFERS];
    size_t count;
};

/* Sets WEIR_COPY_ROUTE, before weir starts. */
void model_force(const char *route);

struct buffer model_buffer(int device, weir_memory kind, size_t size, struct test_random *random);
struct buffers model_buffers(size_t size, struct test_random *random);
void model_free_buffer(const struct buffer *buffer);
void model_free(const struct buffers *buffers);

/* The caller has synchronised. `what` describes the latest work. */
void model_compare(const struct buffer *buffer, const char *what);

/* `box` lies in the real buffers, and is applied to their shadows. */
void model_copy(const struct buffer *dst, const struct buffer *src, const weir_copy3d *box);
void model_fill(const struct buffer *dst, const weir_copy3d *box, const void *pattern,
                size_t pattern_size);

/* A box of 1 to `dimensions` dimensions, with no addresses, whose sides span at most `room` bytes.
 * Its width is a multiple of `element`. `*alignment` divides most of its numbers. */
weir_copy3d model_shape(struct test_random *random, int dimensions, size_t element, size_t room,
                        size_t *alignment);
size_t model_span(const weir_copy3d *box, size_t pitch, size_t slice);
/* Where to put `span` bytes in `room`: often at either end. */
size_t model_offset(struct test_random *random, size_t span, size_t room, size_t alignment);

#endif
