/* Seeded random allocations over several threads and streams, against a model of R7.
 *
 * Each block is filled with a tag, and its ends are copied to a receipt just before its free. The
 * receipt shows afterwards that nobody else wrote the block, and at once whether its last use is
 * done when the pool hands its bytes out again. */
#include "tests/support/harness.h"

enum { THREADS = 3, STREAMS_EACH = 2, LIVE_EACH = 24, STEPS_EACH = 1200, MAX_RANGES = 16384 };

struct receipt {
    unsigned char first, last;
};

enum { MAX_FREES = STEPS_EACH + LIVE_EACH };

struct lane {
    weir_stream stream;
    bool follows[MAX_FREES]; /* which of its thread's frees its later work is ordered after */
};

struct range {
    uintptr_t start, end;
    bool live;
    int thread;  /* that freed it */
    size_t free; /* which of that thread's frees that was */
    const struct receipt *receipt;
    unsigned char tag;
};

struct model {
    weir_memory kind;
    size_t max_size;
    bool limited; /* then a stream may be given pending bytes, and made to wait */
    uint64_t seed;
    pthread_mutex_t lock;
    struct range ranges[MAX_RANGES];
    size_t range_count;
};

struct block {
    char *ptr;
    size_t size;
    int stream;
    unsigned char tag;
};

struct actor {
    struct model *model;
    struct test_random random;
    int thread;
    struct lane lanes[STREAMS_EACH];
    struct block blocks[LIVE_EACH];
    struct receipt *receipts;
    unsigned char tags[MAX_FREES];
    size_t frees;
};

static void add_range(struct model *model, struct range range)
{
    ASSERT(model->range_count < MAX_RANGES);
    if (range.start < range.end)
        model->ranges[model->range_count++] = range;
}

static void check_reuse(const struct actor *actor, const struct range *old, const struct lane *lane)
{
    ASSERT_MSG(!old->live, "two live blocks overlap");
    bool ordered = old->thread == actor->thread && lane->follows[old->free];
    if (actor->model->kind == WEIR_MEMORY_DEVICE && (ordered || actor->model->limited))
        return;
    ASSERT_MSG(old->receipt->last == old->tag, "a block was reused before its last use was done");
}

static void model_allocate(const struct actor *actor, const struct block *block)
{
    struct model *model = actor->model;
    struct range fresh = {.start = (uintptr_t)block->ptr, .live = true};

    fresh.end = fresh.start + block->size;
    pthread_mutex_lock(&model->lock);
    for (size_t i = model->range_count; i-- > 0;) {
        struct range before = model->ranges[i];
        struct range after = before;

        if (before.end <= fresh.start || fresh.end <= before.start)
            continue;
        check_reuse(actor, &before, &actor->lanes[block->stream]);
        model->ranges[i] = model->ranges[--model->range_count];
        before.end = fresh.start;
        after.start = fresh.end;
        add_range(model, before);
        add_range(model, after);
    }
    add_range(model, fresh);
    pthread_mutex_unlock(&model->lock);
}

static void model_free(struct actor *actor, const struct block *block, struct lane *lane)
{
    struct model *model = actor->model;
    struct range *range = model->ranges;

    pthread_mutex_lock(&model->lock);
    while (range->start != (uintptr_t)block->ptr)
        range++;
    range->live = false;
    range->thread = actor->thread;
    range->free = actor->frees;
    range->receipt = &actor->receipts[actor->frees];
    range->tag = block->tag;
    pthread_mutex_unlock(&model->lock);
    lane->follows[actor->frees] = true;
    actor->tags[actor->frees++] = block->tag;
}

static void wait_for(struct lane *lane, const struct lane *other)
{
    ASSERT_OK(weir_stream_wait_stream(lane->stream, other->stream));
    for (size_t i = 0; i < MAX_FREES; i++)
        lane->follows[i] |= other->follows[i];
}

static void allocate(struct actor *actor, struct block *block, int stream)
{
    struct model *model = actor->model;
    size_t size = test_random_size(&actor->random, 1, model->max_size);
    void *ptr;
    weir_status status = weir_malloc_async(model->kind, size, actor->lanes[stream].stream, &ptr);

    if (status == WEIR_ERR_OUT_OF_MEMORY && model->limited)
        return;
    ASSERT_OK(status);
    *block = (struct block){ptr, size, stream,
                            (unsigned char)(1 + test_random_below(&actor->random, 255))};
    model_allocate(actor, block);
    if (model->kind == WEIR_MEMORY_PINNED)
        memset(ptr, block->tag, size);
    else
        ASSERT_OK(weir_memset_async(ptr, block->tag, size, actor->lanes[stream].stream));
}

static void release(struct actor *actor, struct block *block, int stream_index)
{
    weir_stream stream = actor->lanes[stream_index].stream;
    struct receipt *receipt = &actor->receipts[actor->frees];

    if (stream_index != block->stream)
        wait_for(&actor->lanes[stream_index], &actor->lanes[block->stream]);
    ASSERT_OK(weir_memcpy_async(&receipt->first, block->ptr, 1, stream));
    ASSERT_OK(weir_memcpy_async(&receipt->last, block->ptr + block->size - 1, 1, stream));
    model_free(actor, block, &actor->lanes[stream_index]);
    ASSERT_OK(weir_free_async(block->ptr, stream));
    block->ptr = NULL;
}

/* The new stream follows the old one only if it takes over a live block. */
static void replace_stream(struct actor *actor, int index)
{
    struct lane old = actor->lanes[index];

    actor->lanes[index] =
        (struct lane){.stream = test_stream(0, index == 0 ? WEIR_STREAM_NONBLOCKING : 0)};
    if (!old.stream)
        return;
    for (int i = 0; i < LIVE_EACH; i++)
        if (actor->blocks[i].ptr && actor->blocks[i].stream == index)
            wait_for(&actor->lanes[index], &old);
    ASSERT_OK(weir_stream_destroy_async(old.stream));
}

static void take_step(struct actor *actor)
{
    struct block *block = &actor->blocks[test_random_below(&actor->random, LIVE_EACH)];
    int stream = (int)test_random_below(&actor->random, STREAMS_EACH);
    size_t chance = test_random_below(&actor->random, 200);

    if (chance < 2)
        replace_stream(actor, stream);
    else if (chance < 3)
        ASSERT_OK(weir_pool_trim(0, actor->model->kind, 0));
    else if (chance < 8)
        ASSERT_OK(weir_stream_sync(actor->lanes[stream].stream));
    else if (block->ptr)
        release(actor, block, chance < 150 ? block->stream : stream);
    else
        allocate(actor, block, stream);
}

static void act(int index, void *data)
{
    struct actor actor = {.model = data, .thread = index};
    const size_t receipt_bytes = COUNT_OF(actor.tags) * sizeof(struct receipt);
    /* It takes some steps before blocks are reused. */
    const int steps = 4 * LIVE_EACH + test_scaled(STEPS_EACH - 4 * LIVE_EACH);

    actor.random = test_random_seed(actor.model->seed * THREADS + (uint64_t)index);
    actor.receipts = memset(test_alloc(0, WEIR_MEMORY_PINNED, receipt_bytes), 0, receipt_bytes);
    for (int i = 0; i < STREAMS_EACH; i++)
        replace_stream(&actor, i);
    for (int step = 0; step < steps; step++)
        take_step(&actor);
    for (int i = 0; i < LIVE_EACH; i++)
        if (actor.blocks[i].ptr)
            release(&actor, &actor.blocks[i], actor.blocks[i].stream);
    ASSERT_OK(weir_device_sync(0));

    ASSERT(actor.frees > (size_t)steps / 4);
    for (size_t i = 0; i < actor.frees; i++)
        ASSERT_MSG(actor.receipts[i].first == actor.tags[i] &&
                       actor.receipts[i].last == actor.tags[i],
                   "block %zu of thread %d was overwritten before its last use", i, index);
}

static void run_model(weir_memory kind, size_t max_size, size_t limit, uint64_t seed)
{
    static struct model model = {.lock = PTHREAD_MUTEX_INITIALIZER};

    setenv("WEIR_HOST_JITTER", "7", 0);
    model.kind = kind;
    model.max_size = max_size;
    model.limited = limit != SIZE_MAX;
    model.seed = seed;
    model.range_count = 0;
    ASSERT_OK(weir_pool_set_limit(0, kind, limit));
    test_on_threads(THREADS, act, &model);

    ASSERT_EQ(test_pool_stat(0, kind, WEIR_POOL_USED_BYTES), 0);
    ASSERT(test_pool_stat(0, kind, WEIR_POOL_PEAK_RESERVED_BYTES) <= limit);
    ASSERT_OK(weir_pool_trim(0, kind, 0));
    ASSERT_EQ(test_pool_stat(0, kind, WEIR_POOL_RESERVED_BYTES), 0);
}

TEST(pool_model, device_memory, NEEDS_NOTHING)
{
    run_model(WEIR_MEMORY_DEVICE, 4 * KIB, SIZE_MAX, 1);
    run_model(WEIR_MEMORY_DEVICE, 8 * MIB, SIZE_MAX, 2);
}

TEST(pool_model, pinned_memory, NEEDS_NOTHING)
{
    run_model(WEIR_MEMORY_PINNED, 2 * MIB, SIZE_MAX, 3);
}

TEST(pool_model, both_kinds_at_a_tight_limit, NEEDS_NOTHING)
{
    run_model(WEIR_MEMORY_DEVICE, 4 * MIB, 16 * MIB, 4);
    run_model(WEIR_MEMORY_PINNED, 2 * MIB, 8 * MIB, 5);
}
