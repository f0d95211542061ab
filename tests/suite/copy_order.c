/* When copies and fills touch memory, and who waits (R5). */
#include "copy_model.h"

#include <dirent.h>
#include <sched.h>
#include <stdio.h>

enum { OLD = 0x11, NEW = 0x22, LATER = 0x33, ITEMS = 64 };

static char *filled(int device, weir_memory kind, int value, size_t size)
{
    char *ptr = test_alloc(device, kind, size);

    ASSERT_OK(weir_memset(ptr, value, size));
    return ptr;
}

/* Copies 4 * `quarter` bytes, a quarter by each sort of call. Columns are whole words: on AMD with
 * no kernels, others take a call for each row, and would fill the vendor's queue. */
static void copy_by_each_call(char *dst, const char *src, size_t quarter, weir_stream stream)
{
    size_t step = quarter / ITEMS;
    weir_copy flat[ITEMS];
    weir_copy3d boxes[ITEMS];

    for (size_t i = 0; i < ITEMS; i++) {
        size_t column = 3 * quarter + i * 4;

        flat[i] = (weir_copy){dst + 2 * quarter + i * step, src + 2 * quarter + i * step, step};
        boxes[i] =
            (weir_copy3d){dst + column, 4 * ITEMS, 0, src + column, 4 * ITEMS, 0, 4, step / 4, 1};
    }
    ASSERT_OK(weir_memcpy_async(dst, src, quarter, stream));
    for (size_t column = quarter; column < quarter + 16; column += 8)
        ASSERT_OK(weir_memcpy2d_async(dst + column, 16, src + column, 16, 8, quarter / 16, stream));
    ASSERT_OK(weir_memcpy_batch_async(flat, ITEMS, stream));
    ASSERT_OK(weir_memcpy3d_batch_async(boxes, ITEMS, stream));
}

static void nothing_waits(const char *route)
{
    enum { SIZE = 64 * 1024 };
    struct test_random random = test_random_seed(1);

    model_force(route);
    struct buffers dsts = model_buffers(SIZE, &random);
    struct buffers srcs = model_buffers(SIZE, &random);
    weir_stream stream = test_stream(0, 0);

    for (size_t i = 0; i < dsts.count * srcs.count; i++) {
        const struct buffer *dst = &dsts.of[i / srcs.count];
        const struct buffer *src = &srcs.of[i % srcs.count];
        bool read_at_once = src->kind == WEIR_MEMORY_PAGEABLE && !src->registered;
        struct test_hold hold;

        if (dst->kind == WEIR_MEMORY_PAGEABLE && !dst->registered)
            continue;
        ASSERT_OK(weir_memset(src->real, read_at_once ? NEW : OLD, SIZE));
        /* Makes the buffers and streams that a driver would stall on while a stream is held. */
        copy_by_each_call(dst->real, src->real, SIZE / 4, stream);
        ASSERT_OK(weir_memset(dst->real, OLD, SIZE));

        test_hold(&hold, stream);
        ASSERT_OK(weir_fill3d_async(dst->real, 40, 400, "abc", 3, 9, 5, 3, stream));
        if (!read_at_once)
            ASSERT_OK(weir_memset_async(src->real, NEW, SIZE, stream));
        copy_by_each_call(dst->real, src->real, SIZE / 4, stream);
        if (read_at_once)
            memset(src->real, LATER, SIZE);
        else
            ASSERT_OK(weir_memset_async(src->real, LATER, SIZE, stream));
        if (dst->kind == WEIR_MEMORY_PINNED)
            ASSERT_EQ(dst->real[0], OLD);
        test_release(&hold);
        ASSERT_OK(weir_stream_sync(stream));
        memset(dst->shadow, NEW, SIZE);
        model_compare(dst, src->name);
    }
    model_free(&dsts);
    model_free(&srcs);
}

TEST(copy_order, only_a_pageable_destination_waits, NEEDS_HOLDS)
{
    nothing_waits("auto");
}

TEST(copy_order, only_a_pageable_destination_waits_when_staged, NEEDS_HOLDS)
{
    nothing_waits("staged");
}

TEST(copy_order, only_a_pageable_destination_waits_without_kernels, NEEDS_HOLDS)
{
    nothing_waits("vendor");
}

TEST(copy_order, pageable_uploads_of_1_mib_do_not_wait, NEEDS_HOLDS)
{
    enum { UPLOADS = 24 };
    char *device = test_alloc(0, WEIR_MEMORY_DEVICE, UPLOADS * MIB);
    char *pageable = test_alloc(0, WEIR_MEMORY_PAGEABLE, MIB);
    weir_stream stream = test_stream(0, 0);
    struct test_hold hold;

    test_hold(&hold, stream);
    for (int i = 0; i < UPLOADS; i++) {
        memset(pageable, i, MIB);
        ASSERT_OK(weir_memcpy_async(device + (size_t)i * MIB, pageable, MIB, stream));
    }
    test_release(&hold);
    ASSERT_OK(weir_stream_sync(stream));
    for (int i = 0; i < UPLOADS; i++)
        ASSERT_BYTES(device + (size_t)i * MIB, i, MIB);
    test_free(pageable);
}

enum call { BY_MEMCPY, BY_ROWS, BY_BATCH, BY_MEMSET, CALLS };

static weir_status write_pageable(enum call call, char *dst, const char *src, weir_stream stream)
{
    switch (call) {
    case BY_MEMCPY:
        return weir_memcpy_async(dst, src, 64, stream);
    case BY_ROWS:
        return weir_memcpy2d_async(dst, 8, src, 16, 8, 8, stream);
    case BY_BATCH:
        return weir_memcpy_batch_async((weir_copy[]){{dst, src, 32}, {dst + 32, src, 32}}, 2,
                                       stream);
    default:
        return weir_memset_async(dst, NEW, 64, stream);
    }
}

/* The vendor's sync of an idle blocking stream does not wait for the null stream. */
TEST(copy_order, a_pageable_destination_is_filled_in_stream_order, NEEDS_HOLDS)
{
    weir_stream stream = test_stream(0, 0);
    char *pageable = test_alloc(0, WEIR_MEMORY_PAGEABLE, 64);

    for (weir_memory kind = WEIR_MEMORY_PINNED; kind <= WEIR_MEMORY_DEVICE; kind++) {
        char *src = test_alloc(0, kind, 128);

        for (int round = 0; round < 2 * CALLS; round++) {
            weir_stream held = round % 2 ? stream : NULL;
            struct test_delayed_release release;
            struct test_hold hold;

            ASSERT_OK(weir_memset(src, OLD, 128));
            memset(pageable, 0, 64);
            test_hold(&hold, held);
            ASSERT_OK(weir_memset_async(src, NEW, 128, held));
            test_release_soon(&release, &hold);
            ASSERT_OK(write_pageable((enum call)(round / 2), pageable, src, stream));
            ASSERT(test_released_by_now(&release));
            ASSERT_BYTES(pageable, NEW, 64);
        }
    }
    test_free(pageable);
}

TEST(copy_order, a_pinned_copy_follows_the_null_stream, NEEDS_HOLDS)
{
    char *src = filled(0, WEIR_MEMORY_PINNED, OLD, 64);
    char *dst = filled(0, WEIR_MEMORY_PINNED, 0, 64);
    weir_stream stream = test_stream(0, 0);
    struct test_hold hold;

    test_hold(&hold, NULL);
    ASSERT_OK(weir_memset_async(src, NEW, 64, NULL));
    ASSERT_OK(weir_memcpy_async(dst, src, 64, stream));
    test_release(&hold);
    ASSERT_OK(weir_stream_sync(stream));
    ASSERT_BYTES(dst, NEW, 64);
}

/* The host copies by itself in an idle stream, which one that holds nothing but a wait is not. */
TEST(copy_order, a_host_copy_follows_a_bare_wait, NEEDS_HOLDS)
{
    weir_stream held = test_stream(0, WEIR_STREAM_NONBLOCKING);
    weir_stream streams[] = {test_stream(0, WEIR_STREAM_NONBLOCKING), test_stream(0, 0), NULL};
    char *src = test_alloc(0, WEIR_MEMORY_PINNED, 64);
    char *pinned = test_alloc(0, WEIR_MEMORY_PINNED, 64);
    char pageable[64];
    /* Indices of the stream that waits and of the one that copies. */
    static const int pairs[][2] = {{0, 0}, {1, 1}, {2, 2}, {1, 2}, {2, 1}};

    for (size_t round = 0; round < 2 * COUNT_OF(pairs); round++) {
        const int *pair = pairs[round / 2];
        char *dst = round % 2 ? pageable : pinned;
        struct test_delayed_release release;
        struct test_hold hold;

        memset(src, OLD, 64);
        test_hold(&hold, held);
        ASSERT_OK(weir_memset_async(src, NEW, 64, held));
        ASSERT_OK(weir_stream_wait_stream(streams[pair[0]], held));
        test_release_soon(&release, &hold);
        ASSERT_OK(weir_memcpy_async(dst, src, 64, streams[pair[1]]));
        ASSERT_OK(weir_stream_sync(streams[pair[1]]));
        ASSERT_MSG(test_released_by_now(&release) && dst[0] == NEW,
                   "a copy to %s memory in stream %d passed a wait in stream %d",
                   round % 2 ? "pageable" : "pinned", pair[1], pair[0]);
    }
}

TEST(copy_order, a_held_stream_does_not_hold_others_on_a_second_device,
     NEEDS_HOLDS | NEEDS_TWO_DEVICES)
{
    char *near = filled(0, WEIR_MEMORY_DEVICE, NEW, 128);
    char *far = filled(1, WEIR_MEMORY_DEVICE, OLD, 128);
    weir_stream held = test_stream(0, WEIR_STREAM_NONBLOCKING);
    weir_stream other = test_stream(0, WEIR_STREAM_NONBLOCKING);
    struct test_hold hold;

    test_hold(&hold, held);
    ASSERT_OK(weir_memcpy_async(far, near, 64, held));
    ASSERT_OK(weir_memcpy_async(far + 64, near, 64, other));
    ASSERT_OK(weir_stream_sync(other));
    test_release(&hold);
    ASSERT_OK(weir_stream_sync(held));
    ASSERT_BYTES(far, NEW, 128);
}

static int copy_threads(void)
{
    DIR *tasks = opendir("/proc/self/task");
    int count = 0;

    ASSERT(tasks);
    for (const struct dirent *task; (task = readdir(tasks)) != NULL;) {
        FILE *file = fopen(test_format("/proc/self/task/%s/comm", task->d_name), "r");
        char name[32] = "";

        if (file) {
            count += fgets(name, sizeof(name), file) && strcmp(name, "weir-copy\n") == 0;
            (void)fclose(file);
        }
    }
    closedir(tasks);
    return count;
}

static void round_trips(int index, void *data)
{
    struct test_random random = test_random_seed((uint64_t)index);
    struct buffer buffer = model_buffer(0, WEIR_MEMORY_DEVICE, *(size_t *)data, &random);

    model_compare(&buffer, "a round trip");
    model_free_buffer(&buffer);
}

TEST(copy_order, threads_start_on_need_are_shared_and_end_at_shutdown, NEEDS_NOTHING)
{
    ASSERT(setenv("WEIR_COPY_THREADS", "3", 1) == 0);
    round_trips(0, &(size_t){MIB / 4});
    ASSERT_EQ(copy_threads(), 0);
    for (int life = 0; life < 2; life++) {
        test_on_threads(4, round_trips, &(size_t){6 * MIB + 1});
        ASSERT_EQ(copy_threads(), 2);
        ASSERT_OK(weir_shutdown());
        /* A thread stays listed for a moment after it has been joined. */
        for (int tries = 0; copy_threads() > 0; tries++) {
            ASSERT(tries < 500);
            test_sleep_ms(10);
        }
    }
}

TEST(copy_order, a_process_bound_to_one_cpu_gets_no_threads, NEEDS_NOTHING)
{
    cpu_set_t one;

    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    ASSERT(sched_setaffinity(0, sizeof(one), &one) == 0);
    ASSERT(unsetenv("WEIR_COPY_THREADS") == 0);
    round_trips(0, &(size_t){6 * MIB});
    ASSERT_EQ(copy_threads(), 0);
}
