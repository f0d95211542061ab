/* Which bytes the checker takes a copy, a fill or a declaration to touch. */
#include "check_support.h"

static void one_byte(struct scene *s)
{
    ASSERT_OK(weir_memset_async(s->device, 1, 100, s->a));
    ASSERT_OK(weir_fill_async(s->device + (s->mended ? 100 : 99), "abc", 3, 10, s->b));
}

static void two_readers(struct scene *s)
{
    ASSERT_OK(weir_memcpy_async(s->pinned, s->device, 64, s->a));
    ASSERT_OK(weir_memcpy_async(s->pinned + (s->mended ? 64 : 32), s->device, 64, s->b));
}

static void columns(struct scene *s)
{
    ASSERT_OK(weir_memset2d_async(s->device, 64, 1, 8, 60, s->a));
    ASSERT_OK(weir_memcpy2d_async(s->pinned, 8, s->device + (s->mended ? 8 : 7), 64, 8, 60, s->b));
}

static void unequal_pitches(struct scene *s)
{
    ASSERT_OK(weir_memset2d_async(s->device, 60, 1, 1, 61, s->a));
    ASSERT_OK(weir_memset2d_async(s->device + 1, s->mended ? 62 : 61, 1, 1, 60, s->b));
}

/* Faces of a cube of 16: the y face leaves out the edge that it shares with the x face. */
static void faces(struct scene *s)
{
    size_t skip = s->mended ? 1 : 0;
    weir_copy3d y_face = {s->device + skip, 16, 256, s->pinned, 16, 16, 16 - skip, 1, 16};

    ASSERT_OK(weir_fill3d_async(s->device, 16, 256, "x", 1, 1, 16, 16, s->a));
    ASSERT_OK(weir_memcpy3d_async(&y_face, s->b));
}

TEST(check_access, ranges_are_exact_to_the_byte, NEEDS_RACES)
{
    ASSERT_CONTAINS(scenario_both(one_byte, "weir: race"),
                    "bytes 99 to 99 of 4096 bytes of device");
    ASSERT_CONTAINS(scenario_both(two_readers, "weir: race"),
                    "bytes 32 to 63 of 4096 bytes of pin");
    ASSERT_CONTAINS(scenario_both(columns, "weir: race"), "bytes 7 to 7");
    ASSERT_CONTAINS(scenario_both(unequal_pitches, "weir: race"), "bytes 3600 to 3600");
    ASSERT_CONTAINS(scenario_both(faces, "weir: race"), "bytes 0 to 0");
}

static void batch_against_stream(struct scene *s)
{
    weir_copy items[] = {{s->device + 512, s->pinned, 64},
                         {NULL, NULL, 0},
                         {s->other_device, s->pinned, 64},
                         {s->device + 64, s->device + 64, 448},
                         {s->device, s->pinned, 64}};

    ASSERT_OK(weir_memcpy_batch_async(items, COUNT_OF(items), s->a));
    ASSERT_OK(weir_memset_async(s->device + (s->mended ? 64 : 63), 0, 448, s->b));
}

static void items_write_the_same(struct scene *s)
{
    weir_copy items[] = {{s->device + 64, s->pinned, 64},
                         {s->device + 512, s->pinned, 64},
                         {s->device + (s->mended ? 0 : 1), s->pinned, 64}};

    ASSERT_OK(weir_memcpy_batch_async(items, COUNT_OF(items), s->a));
}

static void item_reads_what_another_writes(struct scene *s)
{
    weir_copy3d items[] = {
        {s->device, 32, 0, s->pinned, 8, 0, 8, 50, 1},
        {s->other_device, 8, 0, s->device + (s->mended ? 8 : 4), 32, 0, 8, 50, 1}};

    ASSERT_OK(weir_memcpy3d_batch_async(items, COUNT_OF(items), s->a));
}

static void strides_cross(struct scene *s)
{
    weir_copy3d items[] = {
        {s->device, 16, 0, s->pinned, 8, 0, 8, 20, 1},
        {s->other_device, 8, 0, s->device + 8, s->mended ? 32 : 24, 0, 8, 20, 1}};

    ASSERT_OK(weir_memcpy3d_batch_async(items, COUNT_OF(items), s->a));
}

TEST(check_access, parts_of_one_call_must_not_overlap, NEEDS_RACES)
{
    ASSERT_CONTAINS(scenario_both(batch_against_stream, "weir: race"),
                    "item 4 of weir_memcpy_batch_async writes");

    const char *report = scenario_both(items_write_the_same, "parts of one copy overlap");
    ASSERT_CONTAINS(report, "item 0 of");
    ASSERT_CONTAINS(report, "item 2 of");
    ASSERT_CONTAINS(scenario_both(item_reads_what_another_writes, "parts of one copy overlap"),
                    "item 1 of weir_memcpy3d_batch_async reads");
    scenario_both(strides_cross, "parts of one copy overlap");
}

static char pageable[256];

/* A pageable source may be reused at once, and a pinned one may not. */
static void source_reused(struct scene *s)
{
    char *source = s->mended ? pageable : s->pinned;

    ASSERT_OK(weir_memcpy_async(s->device, source, 64, s->a));
    ASSERT_OK(weir_check_host_access(source, 64, WEIR_WRITE));
}

static void destination_read(struct scene *s)
{
    char *destination = s->mended ? pageable : s->pinned;

    ASSERT_OK(weir_memcpy_async(destination, s->device, 64, s->a));
    ASSERT_OK(weir_check_host_access(destination, 64, WEIR_READ));
}

/* Being on the same stream does not help, as the source is read during the call. */
static void pending_work_writes_the_source(struct scene *s)
{
    ASSERT_OK(weir_check_access(pageable, 64, WEIR_WRITE, s->a));
    if (s->mended)
        ASSERT_OK(weir_stream_sync(s->a));
    ASSERT_OK(weir_memcpy_async(s->device, pageable, 64, s->a));
}

static void upload_of_pending_bytes(struct scene *s)
{
    void *block;

    ASSERT_OK(weir_memset_async(s->pinned, 1, 64, s->a));
    if (s->mended)
        ASSERT_OK(weir_stream_sync(s->a));
    ASSERT_OK(weir_upload_async(s->pinned, 64, s->a, &block));
    if (s->mended)
        ASSERT_OK(weir_check_host_access(s->pinned, 64, WEIR_WRITE));
}

TEST(check_access, the_host_touches_pageable_memory_during_the_call, NEEDS_RACES)
{
    ASSERT_CONTAINS(scenario_both(source_reused, "weir: race"),
                    "make the host wait for stream \"a\"");
    scenario_both(destination_read, "weir: race");
    scenario_both(pending_work_writes_the_source, "weir_memcpy_async reads on the host");
    scenario_both(upload_of_pending_bytes, "weir_upload_async reads on the host");
}

static void pattern_is_pending(struct scene *s)
{
    ASSERT_OK(weir_memcpy_async(s->pinned, s->other_device, 8, s->a));
    ASSERT_OK(weir_fill_async(s->device, s->pinned + (s->mended ? 8 : 7), 4, 16, s->a));
}

TEST(check_access, so_it_does_a_fills_pattern, NEEDS_RACES)
{
    scenario_both(pattern_is_pending, "weir_fill_async reads on the host");
}

static void chunk_too_many(struct scene *s)
{
    char *chunks = test_alloc(0, WEIR_MEMORY_DEVICE, 1000);

    ASSERT_STATUS(weir_memset_async(chunks + (s->mended ? 990 : 1000), 0, 10, s->a),
                  s->mended ? WEIR_OK : WEIR_ERR_OUT_OF_BOUNDS);
}

TEST(check_access, a_fill_that_starts_past_the_end_is_refused, NEEDS_HOST | NEEDS_UNCHECKED)
{
    ASSERT_CONTAINS(scenario_both(chunk_too_many, "weir: out of bounds"), "1000 to 1009 of 1000");
}

static void library_call(struct scene *s)
{
    ASSERT_OK(weir_check_access(s->device, 64, WEIR_READ | WEIR_WRITE, s->a));
    ASSERT_OK(weir_memcpy_async(s->pinned, s->device, 64, s->mended ? s->a : s->b));
}

static void receive_in_flight(struct scene *s)
{
    ASSERT_OK(weir_check_host_begin(s->pinned, 64, WEIR_WRITE));
    ASSERT_OK(weir_device_sync(0));
    if (s->mended)
        ASSERT_OK(weir_check_host_end(s->pinned));
    ASSERT_OK(weir_memcpy_async(s->device, s->pinned, 64, s->a));
    if (!s->mended)
        ASSERT_OK(weir_check_host_end(s->pinned));
}

static void send_too_early(struct scene *s)
{
    ASSERT_OK(weir_memcpy_async(s->pinned, s->device, 64, s->a));
    if (s->mended)
        ASSERT_OK(weir_stream_sync(s->a));
    ASSERT_OK(weir_check_host_begin(s->pinned, 64, WEIR_READ));
    ASSERT_OK(weir_check_host_end(s->pinned));
}

static void two_sends_of_one_buffer(struct scene *s)
{
    for (int i = 0; i < 2; i++)
        ASSERT_OK(weir_check_host_begin(s->pinned, 64, WEIR_READ));
    for (int i = 0; i < (s->mended ? 2 : 1); i++)
        ASSERT_OK(weir_check_host_end(s->pinned));
    ASSERT_OK(weir_memset_async(s->pinned, 0, 64, s->a));
}

static void declared_overrun(struct scene *s)
{
    ASSERT_STATUS(weir_check_access(s->device + 1, SCENE_BYTES - s->mended, WEIR_READ, s->a),
                  s->mended ? WEIR_OK : WEIR_ERR_OUT_OF_BOUNDS);
}

TEST(check_access, declared_accesses, NEEDS_UNCHECKED)
{
    scenario_both(library_call, "weir_check_access writes on stream \"a\"");
    scenario_both(receive_in_flight, "call weir_check_host_end");
    scenario_both(send_too_early, "weir: race");
    scenario_both(two_sends_of_one_buffer, "weir: race");
    scenario_both(declared_overrun, "weir: out of bounds");
    ASSERT_STATUS(weir_check_host_end(pageable), WEIR_ERR_INVALID_VALUE);
    ASSERT_OK(weir_check_host_begin(NULL, 0, WEIR_READ));
    ASSERT_OK(weir_check_host_end(NULL));
}

static void refused_call(struct scene *s)
{
    ASSERT_STATUS(weir_memset_async(s->device, 0, SCENE_BYTES + 1, s->a), WEIR_ERR_OUT_OF_BOUNDS);
    ASSERT_OK(weir_memset_async(s->device, 0, SCENE_BYTES, s->b));
}

TEST(check_access, a_refused_call_touches_nothing, NEEDS_NOTHING)
{
    scenario_run(refused_call, true, 0);
}

TEST(check_access, declarations_do_nothing_when_the_checker_is_off, NEEDS_UNCHECKED)
{
    weir_stream a = test_stream(0, WEIR_STREAM_NONBLOCKING);

    test_capture_begin();
    ASSERT_OK(weir_check_access(pageable, 8, WEIR_WRITE, a));
    ASSERT_OK(weir_check_host_access(pageable, 8, WEIR_WRITE));
    ASSERT_OK(weir_check_host_begin(pageable, 8, WEIR_WRITE));
    ASSERT_OK(weir_check_host_end(pageable + 1));
    ASSERT_EQ(strlen(test_capture_end()), 0);
    ASSERT_EQ(weir_check_findings(), 0);
}

TEST(check_access, bad_declarations_are_refused, NEEDS_NOTHING)
{
    ASSERT_STATUS(weir_check_host_access(pageable, 8, 0), WEIR_ERR_INVALID_VALUE);
    ASSERT_STATUS(weir_check_host_begin(pageable, 8, 4), WEIR_ERR_INVALID_VALUE);
    ASSERT_MESSAGE("WEIR_READ");
    ASSERT_STATUS(weir_check_access(NULL, 8, WEIR_READ, NULL), WEIR_ERR_INVALID_VALUE);
    ASSERT_STATUS(weir_check_access(pageable, SIZE_MAX, WEIR_READ, NULL), WEIR_ERR_INVALID_VALUE);
}
