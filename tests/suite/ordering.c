/* Seeded random programs of streams, events, null-stream work, pools, copies and kernels must give
 * the bytes of a sequential model. Each program moves from thread to thread, and several run at
 * once, sharing the null streams and the pools. */
#include "tests/support/schedule.h"

enum { BUFFERS = 9, BUFFER_BYTES = 16384, SAMPLE_BYTES = 32, PHASES = 8, PHASE_STEPS = 60 };
enum { STEPS = PHASES * PHASE_STEPS };

static const char mix_source[] =
    "extern \"C\" __global__ void mix(unsigned char *dst, const unsigned char *src, size_t size)\n"
    "{\n"
    "    for (size_t i = threadIdx.x; i < size; i += blockDim.x)\n"
    "        dst[i] = (unsigned char)(dst[i] * 3 + src[i]);\n"
    "}\n";

struct buffer {
    unsigned char *bytes;
    int device; /* WEIR_HOST if it is pinned */
    struct history history;
    unsigned char model[BUFFER_BYTES];
};

/* One operation's stream, and its two ranges in different buffers. */
struct step {
    int lane;
    weir_stream stream;
    struct buffer *to, *from;
    unsigned char *dst, *src, *dst_model, *src_model;
    size_t size;
};

struct program {
    uint64_t seed;
    struct schedule schedule;
    const weir_kernel *mix;
    struct buffer buffers[BUFFERS];
    struct step steps[STEPS];
    size_t step_count;
    /* A sample after each step keeps a wrong result from being overwritten unseen. */
    unsigned char (*samples)[SAMPLE_BYTES];
    unsigned char expected[STEPS][SAMPLE_BYTES];
};

struct run {
    uint64_t first_seed;
    weir_kernel mix[2]; /* for each device; NULL where kernels do not run */
};

static size_t pick(struct program *program, size_t bound)
{
    return test_random_below(&program->schedule.random, bound);
}

static void order(struct program *program, const struct step *step, bool reads)
{
    schedule_access(&program->schedule, step->lane, reads ? &step->from->history : NULL,
                    &step->to->history);
}

static void do_memset(struct program *program, struct step *step)
{
    int value = (int)pick(program, 256);

    order(program, step, false);
    ASSERT_OK(weir_memset_async(step->dst, value, step->size, step->stream));
    memset(step->dst_model, value, step->size);
}

static void do_copy(struct program *program, struct step *step)
{
    order(program, step, true);
    ASSERT_OK(weir_memcpy_async(step->dst, step->src, step->size, step->stream));
    memcpy(step->dst_model, step->src_model, step->size);
}

static void do_blocking_copy(struct program *program, struct step *step)
{
    step->lane -= step->lane % LANES_A_DEVICE;
    step->stream = program->schedule.streams[step->lane];
    order(program, step, true);
    ASSERT_OK(weir_device_set(schedule_device(step->lane)));
    ASSERT_OK(weir_memcpy(step->dst, step->src, step->size));
    schedule_note_sync(&program->schedule, step->lane);
    memcpy(step->dst_model, step->src_model, step->size);
}

static void do_copy_through_pool(struct program *program, struct step *step)
{
    weir_memory kind = pick(program, 2) ? WEIR_MEMORY_DEVICE : WEIR_MEMORY_PINNED;
    struct history history = {0};
    void *block;

    ASSERT_OK(weir_malloc_async(kind, step->size, step->stream, &block));
    schedule_access(&program->schedule, step->lane, &step->from->history, &history);
    ASSERT_OK(weir_memcpy_async(block, step->src, step->size, step->stream));

    step->lane = (int)pick(program, LANES);
    step->stream = program->schedule.streams[step->lane];
    schedule_access(&program->schedule, step->lane, &history, &step->to->history);
    ASSERT_OK(weir_memcpy_async(step->dst, block, step->size, step->stream));
    ASSERT_OK(weir_free_async(block, step->stream));
    memcpy(step->dst_model, step->src_model, step->size);
}

static void do_upload(struct program *program, struct step *step)
{
    unsigned char pageable[BUFFER_BYTES];
    void *block = NULL;

    test_random_fill(&program->schedule.random, pageable, step->size);
    memcpy(step->dst_model, pageable, step->size);
    if (pick(program, 2))
        ASSERT_OK(weir_upload_async(pageable, step->size, step->stream, &block));
    order(program, step, false);
    ASSERT_OK(weir_memcpy_async(step->dst, block ? block : pageable, step->size, step->stream));
    ASSERT_OK(weir_free_async(block, step->stream));
    explicit_bzero(pageable, step->size);
}

static void do_download(struct program *program, struct step *step)
{
    unsigned char pageable[BUFFER_BYTES];

    schedule_access(&program->schedule, step->lane, &step->from->history, NULL);
    ASSERT_OK(weir_memcpy_async(pageable, step->src, step->size, step->stream));
    ASSERT_MSG(memcmp(pageable, step->src_model, step->size) == 0,
               "program %d read wrong bytes at step %zu", (int)program->seed, program->step_count);
}

static void mix(unsigned char *dst, const unsigned char *src, size_t size)
{
    for (size_t i = 0; i < size; i++)
        dst[i] = (unsigned char)(dst[i] * 3 + src[i]);
}

static void mix_on_host(void *data)
{
    const struct step *step = data;

    mix(step->dst, step->src, step->size);
}

static bool reaches(int device, const struct buffer *buffer)
{
    return buffer->device == WEIR_HOST || buffer->device == device;
}

static void do_mix(struct program *program, struct step *step)
{
    int device = schedule_device(step->lane);
    void *args[] = {&step->dst, &step->src, &step->size};

    if (step->to->device == WEIR_HOST && step->from->device == WEIR_HOST) {
        order(program, step, true);
        ASSERT_OK(weir_stream_callback(step->stream, mix_on_host, step));
    } else if (program->mix[device] && reaches(device, step->to) && reaches(device, step->from)) {
        order(program, step, true);
        ASSERT_OK(weir_launch(program->mix[device], (weir_dim3){1, 1, 1}, (weir_dim3){32, 1, 1}, 0,
                              args, step->stream));
    } else {
        do_copy(program, step);
        return;
    }
    mix(step->dst_model, step->src_model, step->size);
}

static void do_replace_stream(struct program *program, struct step *step)
{
    schedule_replace(&program->schedule, step->lane);
}

static void pick_step(struct program *program, struct step *step)
{
    size_t to = pick(program, BUFFERS);
    size_t size = test_random_size(&program->schedule.random, BUFFER_BYTES / 16, BUFFER_BYTES);
    size_t dst_offset = pick(program, BUFFER_BYTES - size + 1);
    size_t src_offset = pick(program, BUFFER_BYTES - size + 1);

    step->lane = (int)pick(program, LANES);
    step->stream = program->schedule.streams[step->lane];
    step->to = &program->buffers[to];
    step->from = &program->buffers[(to + 1 + pick(program, BUFFERS - 1)) % BUFFERS];
    step->dst = step->to->bytes + dst_offset;
    step->dst_model = step->to->model + dst_offset;
    step->src = step->from->bytes + src_offset;
    step->src_model = step->from->model + src_offset;
    step->size = size;
}

static void take_sample(struct program *program, const struct step *step, size_t index)
{
    size_t offset = pick(program, step->size - SAMPLE_BYTES);
    int lane = pick(program, 2) ? step->lane : (int)pick(program, LANES);

    schedule_access(&program->schedule, lane, &step->to->history, NULL);
    ASSERT_OK(weir_memcpy_async(program->samples[index], step->dst + offset, SAMPLE_BYTES,
                                program->schedule.streams[lane]));
    memcpy(program->expected[index], step->dst_model + offset, SAMPLE_BYTES);
}

static void run_phase(void *data)
{
    static void (*const actions[])(struct program *, struct step *) = {do_memset,
                                                                       do_copy,
                                                                       do_copy,
                                                                       do_copy,
                                                                       do_copy_through_pool,
                                                                       do_copy_through_pool,
                                                                       do_upload,
                                                                       do_upload,
                                                                       do_mix,
                                                                       do_mix,
                                                                       do_mix,
                                                                       do_mix};
    static void (*const rare_actions[])(struct program *, struct step *) = {
        do_blocking_copy, do_download, do_replace_stream};
    struct program *program = data;

    for (int i = 0; i < PHASE_STEPS; i++, program->step_count++) {
        struct step *step = &program->steps[program->step_count];

        pick_step(program, step);
        if (pick(program, 12) == 0)
            rare_actions[pick(program, COUNT_OF(rare_actions))](program, step);
        else
            actions[pick(program, COUNT_OF(actions))](program, step);
        take_sample(program, step, program->step_count);
    }
}

static void set_up(struct program *program)
{
    schedule_init(&program->schedule, program->seed);
    program->samples = test_alloc(0, WEIR_MEMORY_PINNED, sizeof(program->expected));
    for (int i = 0; i < BUFFERS; i++) {
        struct buffer *buffer = &program->buffers[i];

        buffer->device = i % 3 == 2 ? WEIR_HOST : i % 3 % test_machine.devices;
        buffer->bytes = test_alloc(
            buffer->device, i % 3 == 2 ? WEIR_MEMORY_PINNED : WEIR_MEMORY_DEVICE, BUFFER_BYTES);
        test_random_fill(&program->schedule.random, buffer->model, BUFFER_BYTES);
        ASSERT_OK(weir_memcpy(buffer->bytes, buffer->model, BUFFER_BYTES));
    }
}

static void check_and_clean_up(struct program *program)
{
    unsigned char bytes[BUFFER_BYTES];

    for (int lane = 0; lane < LANES; lane++) {
        weir_stream stream = program->schedule.streams[lane];
        ASSERT_OK(lane % LANES_A_DEVICE ? weir_stream_destroy(stream) : weir_stream_sync(stream));
    }
    for (size_t i = 0; i < STEPS; i++)
        ASSERT_MSG(memcmp(program->samples[i], program->expected[i], SAMPLE_BYTES) == 0,
                   "program %d left wrong bytes at step %zu", (int)program->seed, i);
    for (int i = 0; i < BUFFERS; i++) {
        ASSERT_OK(weir_memcpy(bytes, program->buffers[i].bytes, BUFFER_BYTES));
        ASSERT_MSG(memcmp(bytes, program->buffers[i].model, BUFFER_BYTES) == 0,
                   "program %d left wrong bytes in buffer %d", (int)program->seed, i);
        ASSERT_OK(weir_free(program->buffers[i].bytes));
    }
    ASSERT_OK(weir_free(program->samples));
}

static void run_program(int index, void *data)
{
    const struct run *run = data;
    struct program *program = calloc(1, sizeof(*program));

    ASSERT(program);
    program->seed = run->first_seed + (uint64_t)index;
    program->mix = run->mix;
    set_up(program);
    for (int phase = 0; phase < PHASES; phase++) {
        if (phase % 2)
            test_on_thread(run_phase, program);
        else
            run_phase(program);
    }
    check_and_clean_up(program);
    free(program);
}

static void run_programs(uint64_t first_seed, int rounds, int at_once)
{
    struct run run = {.first_seed = first_seed};

    for (int device = 0; device < 2 && device < test_machine.devices; device++)
        if (test_can(NEEDS_KERNELS))
            run.mix[device] = test_kernel(device, mix_source, "mix");
    for (int round = 0; round < test_scaled(rounds); round++, run.first_seed += (uint64_t)at_once)
        test_on_threads(at_once, run_program, &run);
}

TEST(ordering, random_programs_match_a_sequential_model, NEEDS_NOTHING)
{
    run_programs(100, 8, 1);
}

TEST(ordering, they_do_so_with_jitter, NEEDS_HOST)
{
    setenv("WEIR_HOST_JITTER", "1", 0);
    run_programs(200, 4, 1);
}

TEST(ordering, they_do_so_side_by_side, NEEDS_NOTHING)
{
    setenv("WEIR_HOST_JITTER", "2", 0);
    run_programs(300, 2, 4);
}
