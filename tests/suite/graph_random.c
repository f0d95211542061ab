/* Seeded random programs over several streams. Run or replayed, each must give the bytes that the
 * same program gives on arrays of the host. */
#include "graph_support.h"

enum { STREAMS = 4, REGIONS = 9, MAX_STEPS = 24, MAX_ITEMS = 4, MAX_PATTERN = 12 };
enum action { COPY, BOX, BATCH, SET, FILL, PAGEABLE, UPLOAD, SCRATCH, MIX, FOREIGN, ACTIONS };

/* A program is three seeds, so that an update can keep the actions, or their places too. */
struct program {
    uint64_t actions, places, values;
};

/* For each stream, how many of its steps are known to come first. */
struct order {
    unsigned steps[STREAMS];
};

struct mixing {
    unsigned char *dst;
    const unsigned char *src;
    unsigned size, salt;
};

struct world {
    size_t room; /* in each region */
    bool foreign;
    weir_kernel mix;
    weir_stream streams[STREAMS];
    weir_event events[STREAMS];
    unsigned char *regions[REGIONS], *model[REGIONS], *pageable;
    struct mixing mixings[MAX_STEPS];
};

/* One pass through a program, which enqueues it, or else does it to the model. */
struct pass {
    struct world *world;
    bool enqueues;
    struct test_random actions, places, values;
    weir_stream stream;
    bool joined[STREAMS];
    struct order known[STREAMS], at_event[STREAMS], written[REGIONS], touched[REGIONS];
};

static bool is_pinned(size_t region)
{
    return region % 3 == 0;
}

static bool covers(const struct order *known, const struct order *needed)
{
    for (size_t i = 0; i < STREAMS; i++)
        if (known->steps[i] < needed->steps[i])
            return false;
    return true;
}

static void learn(struct order *known, const struct order *more)
{
    for (size_t i = 0; i < STREAMS; i++)
        if (known->steps[i] < more->steps[i])
            known->steps[i] = more->steps[i];
}

/* Through the event of `other` if that is late enough, since it orders less. */
static void wait_for(struct pass *pass, size_t stream, size_t other, unsigned steps)
{
    const struct world *world = pass->world;
    const bool by_event = steps > 0 && pass->at_event[other].steps[other] >= steps;

    learn(&pass->known[stream], by_event ? &pass->at_event[other] : &pass->known[other]);
    pass->joined[stream] = true;
    if (pass->enqueues)
        ASSERT_OK(by_event
                      ? weir_stream_wait_event(world->streams[stream], world->events[other])
                      : weir_stream_wait_stream(world->streams[stream], world->streams[other]));
}

static void follow(struct pass *pass, size_t stream, struct order needed)
{
    for (size_t other = STREAMS; !covers(&pass->known[stream], &needed) && other-- > 0;)
        if (pass->known[stream].steps[other] < needed.steps[other])
            wait_for(pass, stream, other, needed.steps[other]);
}

/* A box from somewhere in `src` to somewhere in `dst`, each of `room` bytes. */
static weir_copy3d random_box(struct pass *pass, unsigned char *dst, const unsigned char *src,
                              size_t room, bool one_row)
{
    struct test_random *random = &pass->places;
    weir_copy3d box = {.width = test_random_size(random, 1, one_row ? room - 16 : room / 20),
                       .height = one_row ? 1 : 1 + test_random_below(random, 5),
                       .depth = one_row ? 1 : 1 + test_random_below(random, 3)};

    box.dst_pitch = box.width + test_random_below(random, 9);
    box.src_pitch = box.width + test_random_below(random, 9);
    box.dst_slice = box.dst_pitch * box.height + test_random_below(random, 9);
    box.src_slice = box.src_pitch * box.height + test_random_below(random, 9);
    /* Mostly near the start, so that boxes often share bytes. */
    box.dst = dst + test_random_size(random, 1, room - box.dst_slice * box.depth + 1) - 1;
    box.src = src + test_random_size(random, 1, room - box.src_slice * box.depth + 1) - 1;
    return box;
}

static void copy_on_host(const weir_copy3d *box)
{
    for (size_t z = 0; z < box->depth; z++)
        for (size_t y = 0; y < box->height; y++)
            memcpy((char *)box->dst + z * box->dst_slice + y * box->dst_pitch,
                   (const char *)box->src + z * box->src_slice + y * box->src_pitch, box->width);
}

static void batch(struct pass *pass, unsigned char *dst, const unsigned char *src)
{
    const size_t count = 1 + test_random_below(&pass->actions, MAX_ITEMS);
    const size_t room = pass->world->room / MAX_ITEMS;
    const bool rows = test_random_below(&pass->actions, 2);
    weir_copy3d boxes[MAX_ITEMS];
    weir_copy items[MAX_ITEMS];

    for (size_t i = 0; i < count; i++) {
        boxes[i] = random_box(pass, dst + i * room, src, room, rows);
        items[i] = (weir_copy){boxes[i].dst, boxes[i].src, boxes[i].width};
        if (!pass->enqueues)
            copy_on_host(&boxes[i]);
    }
    if (pass->enqueues)
        ASSERT_OK(rows ? weir_memcpy_batch_async(items, count, pass->stream)
                       : weir_memcpy3d_batch_async(boxes, count, pass->stream));
}

static void fill(struct pass *pass, weir_copy3d box)
{
    const size_t size = test_random_size(&pass->places, 1, MAX_PATTERN);
    const size_t count = box.width / size;
    unsigned char pattern[MAX_PATTERN];

    test_random_fill(&pass->values, pattern, size);
    if (pass->enqueues) {
        ASSERT_OK(weir_fill3d_async(box.dst, box.dst_pitch, box.dst_slice, pattern, size, count,
                                    box.height, box.depth, pass->stream));
        return;
    }
    for (size_t i = 0; i < count; i++)
        memcpy(pass->world->pageable + i * size, pattern, size);
    copy_on_host(&(weir_copy3d){box.dst, box.dst_pitch, box.dst_slice, pass->world->pageable, 0, 0,
                                count * size, box.height, box.depth});
}

static void mix_on_host(void *data)
{
    const struct mixing *job = data;

    for (size_t i = 0; i < job->size; i++)
        job->dst[i] = (unsigned char)(3U * job->dst[i] + job->src[i] + job->salt);
}

static void mix(struct pass *pass, struct mixing job, struct mixing *lasting)
{
    if (!lasting && !pass->world->mix)
        return;
    if (!pass->enqueues) {
        mix_on_host(&job);
    } else if (lasting) {
        *lasting = job;
        ASSERT_OK(weir_stream_callback(pass->stream, mix_on_host, lasting));
    } else {
        mix_launch(pass->world->mix, job.dst, job.src, job.size, job.salt, pass->stream);
    }
}

static void set(const struct pass *pass, enum action action, void *dst, int value, size_t size)
{
    if (!pass->enqueues)
        memset(dst, value, size);
    else if (action == FOREIGN)
        ASSERT_VENDOR_OK(test_vendor()->set(dst, value, size, native_of(pass->stream)));
    else
        ASSERT_OK(weir_memset_async(dst, value, size, pass->stream));
}

static void copy(const struct pass *pass, enum action action, weir_copy3d box)
{
    void *block = NULL;

    if (!pass->enqueues) {
        copy_on_host(&box);
        return;
    }
    if (action == UPLOAD)
        ASSERT_OK(weir_upload_async(box.src, box.width, pass->stream, &block));
    if (action == SCRATCH) {
        ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, box.width, pass->stream, &block));
        ASSERT_OK(weir_memcpy_async(block, box.src, box.width, pass->stream));
    }
    if (block)
        box.src = block;
    ASSERT_OK(weir_memcpy3d_async(&box, pass->stream));
    ASSERT_OK(weir_free_async(block, pass->stream));
}

static void act(struct pass *pass, size_t step, size_t to, size_t from)
{
    struct world *world = pass->world;
    unsigned char *const *regions = pass->enqueues ? world->regions : world->model;
    enum action action = (enum action)test_random_below(&pass->actions, ACTIONS);

    if (action == FOREIGN && (!world->foreign || is_pinned(to)))
        action = COPY;

    const bool from_pageable = action == PAGEABLE || action == UPLOAD;
    const bool has_rows = action == BOX || action == FILL || (action == PAGEABLE && step % 2 == 0);
    const weir_copy3d box = random_box(
        pass, regions[to], from_pageable ? world->pageable : regions[from], world->room, !has_rows);
    const unsigned value = (unsigned)test_random_below(&pass->values, 256);

    if (from_pageable)
        test_random_fill(&pass->values, world->pageable, world->room);
    if (action == BATCH)
        batch(pass, regions[to], regions[from]);
    else if (action == FILL)
        fill(pass, box);
    else if (action == SET || action == FOREIGN)
        set(pass, action, box.dst, (int)value, box.width);
    else if (action == MIX)
        mix(pass, (struct mixing){box.dst, box.src, (unsigned)box.width, value},
            is_pinned(to) && is_pinned(from) ? &world->mixings[step] : NULL);
    else
        copy(pass, action, box);
}

/* It begins and ends in the first stream, and has only the waits that its accesses need. */
static void play(struct world *world, struct program program, bool enqueues)
{
    struct pass pass = {.world = world,
                        .enqueues = enqueues,
                        .actions = test_random_seed(program.actions),
                        .places = test_random_seed(program.places),
                        .values = test_random_seed(program.values),
                        .joined = {true}};
    const size_t steps = 1 + test_random_below(&pass.actions, MAX_STEPS);
    const size_t streams = 1 + test_random_below(&pass.actions, STREAMS);
    struct order all = {{0}};

    for (size_t step = 0; step < steps; step++) {
        const size_t stream = test_random_below(&pass.actions, streams);
        const size_t to = test_random_below(&pass.actions, REGIONS);
        const size_t from = (to + 1 + test_random_below(&pass.actions, REGIONS - 1)) % REGIONS;
        const size_t parent = test_random_below(&pass.actions, streams);

        if (!pass.joined[stream])
            wait_for(&pass, stream, pass.joined[parent] ? parent : 0, 0);
        follow(&pass, stream, pass.written[from]);
        follow(&pass, stream, pass.touched[to]);
        pass.stream = world->streams[stream];
        act(&pass, step, to, from);
        pass.written[to].steps[stream] = pass.touched[to].steps[stream] =
            pass.touched[from].steps[stream] = all.steps[stream] =
                ++pass.known[stream].steps[stream];
        if (test_random_below(&pass.actions, 2) == 0) {
            pass.at_event[stream] = pass.known[stream];
            ASSERT_OK(enqueues ? weir_event_record(world->events[stream], pass.stream) : WEIR_OK);
        }
    }
    follow(&pass, 0, all);
}

static void expect_model(const struct world *world, struct program program, const char *how)
{
    for (size_t region = 0; region < REGIONS; region++) {
        ASSERT_OK(weir_memcpy(world->pageable, world->regions[region], world->room));
        for (size_t i = 0; i < world->room; i++)
            ASSERT_MSG(world->pageable[i] == world->model[region][i],
                       "program %ju.%ju.%ju, %s: byte %zu of region %zu is %d, not %d",
                       (uintmax_t)program.actions, (uintmax_t)program.places,
                       (uintmax_t)program.values, how, i, region, world->pageable[i],
                       world->model[region][i]);
    }
}

static void open_world(struct world *world)
{
    struct test_random random = test_random_seed(0);

    for (size_t i = 0; i < STREAMS; i++) {
        world->streams[i] = test_stream(0, world->foreign || i % 2 ? WEIR_STREAM_NONBLOCKING : 0);
        world->events[i] = test_event(0);
    }
    for (size_t i = 0; i < REGIONS; i++) {
        const weir_memory kind =
            i == 1 && test_machine.managed ? WEIR_MEMORY_MANAGED : WEIR_MEMORY_DEVICE;

        world->regions[i] = test_alloc(0, is_pinned(i) ? WEIR_MEMORY_PINNED : kind, world->room);
        world->model[i] = test_alloc(0, WEIR_MEMORY_PAGEABLE, world->room);
        test_random_fill(&random, world->model[i], world->room);
        ASSERT_OK(weir_memcpy(world->regions[i], world->model[i], world->room));
    }
    world->pageable = test_alloc(0, WEIR_MEMORY_PAGEABLE, world->room);
    if (test_can(NEEDS_KERNELS))
        world->mix = kernel_of(mix_module(), "mix");
}

/* No wait stands between the launches: those of one graph run in turn. */
static void replay(struct world *world, weir_graph graph, struct program program)
{
    weir_stream last = program.values % 3 == 0 ? NULL : world->streams[program.values % STREAMS];

    ASSERT_OK(weir_graph_launch(graph, world->streams[program.actions % STREAMS]));
    play(world, program, false);
    play(world, program, false);
    graph_run(graph, last);
    expect_model(world, program, "replayed");
}

static void try_programs(struct world world, int count)
{
    open_world(&world);
    for (uint64_t seed = 1; seed <= (uint64_t)test_scaled(count); seed++) {
        const struct program first = {seed, 0, seed};
        const struct program updates[] = {
            {seed, 0, seed + 1}, {seed, seed, seed + 2}, {~seed, seed, seed + 3}};

        play(&world, first, true);
        play(&world, first, false);
        ASSERT_OK(weir_stream_sync(world.streams[0]));
        expect_model(&world, first, "run");

        ASSERT_OK(weir_graph_begin(world.streams[0]));
        play(&world, first, true);

        weir_graph graph = graph_end(world.streams[0]);
        replay(&world, graph, first);
        for (size_t i = 0; i < COUNT_OF(updates); i++) {
            ASSERT_OK(weir_graph_begin(world.streams[0]));
            play(&world, updates[i], true);
            ASSERT_OK(weir_graph_update(world.streams[0], graph));
            replay(&world, graph, updates[i]);
        }
        ASSERT_OK(weir_graph_destroy(graph));
    }
    ASSERT_EQ(weir_check_findings(), 0);
    for (size_t i = 0; i < REGIONS; i++)
        test_free(world.model[i]);
    test_free(world.pageable);
}

TEST(graph_random, small_operations, NEEDS_NOTHING)
{
    try_programs((struct world){.room = 4 * KIB}, 100);
}

TEST(graph_random, large_operations, NEEDS_HEAVY)
{
    try_programs((struct world){.room = 2 * MIB}, 4);
}

TEST(graph_random, with_only_the_vendors_copies, NEEDS_NOTHING)
{
    setenv("WEIR_COPY_ROUTE", "vendor", 1);
    try_programs((struct world){.room = 4 * KIB}, 20);
}

TEST(graph_random, with_other_codes_work, NEEDS_VENDOR)
{
    try_programs((struct world){.room = 4 * KIB, .foreign = true}, 40);
}

TEST(graph_random, give_the_checker_nothing_to_report, NEEDS_NOTHING)
{
    setenv("WEIR_CHECK", "1", 1);
    try_programs((struct world){.room = 4 * KIB}, 20);
}
