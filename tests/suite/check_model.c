/* Seeded random programs against a brute-force model, which keeps for every access its bytes and
 * the set of all accesses before it. The checker must find exactly the model's pairs of call sites
 * for each buffer. */
#include "check_support.h"

enum {
    MAX_ACCESSES = 64,
    BYTES = 384,
    STREAMS = 6, /* the null stream, two blocking, two non-blocking, and a wrapper of the last */
    LINES = STREAMS - 1,
    BLOCKING_LINES = 3,
    EVENTS = 3
};

enum { DEVICE, PINNED, PAGEABLE, BUFFERS };
enum { SITE_COPY, SITE_FILL = 2, SITE_DECLARE = 4, SITE_HOST, SITE_KERNEL, SITE_FREE = 8, SITES };

typedef uint64_t access_set;

struct access {
    int site;
    access_set before;
    unsigned char bytes[BUFFERS][BYTES]; /* WEIR_READ and WEIR_WRITE */
};

struct program {
    struct test_random random;
    weir_stream streams[STREAMS];
    weir_event events[EVENTS];
    weir_kernel kernel;
    char *buffers[BUFFERS];

    struct access accesses[MAX_ACCESSES];
    int count;
    access_set host, lines[LINES], recorded[EVENTS];
};

struct box {
    size_t offset, pitch, slice, width, height, depth;
};

static const char source[] =
    "extern \"C\" __global__ void touch(volatile char *p, int pitch, int writes)\n"
    "{\n"
    "    volatile char *mine = p + blockIdx.x * pitch + threadIdx.x;\n"
    "    if (writes)\n"
    "        *mine = 1;\n"
    "    else\n"
    "        (void)*mine;\n"
    "}\n";

static size_t pick(struct program *p, size_t bound)
{
    return test_random_below(&p->random, bound);
}

static int line_of(int stream)
{
    return stream < LINES ? stream : LINES - 1;
}

/* What a wait for the stream covers. */
static access_set covered_by(const struct program *p, int stream)
{
    access_set set = p->lines[line_of(stream)];

    for (int line = 1; stream == 0 && line < BLOCKING_LINES; line++)
        set |= p->lines[line];
    return set;
}

static access_set *enqueue(struct program *p, int stream)
{
    access_set *line = &p->lines[line_of(stream)];

    *line |= p->host | covered_by(p, stream) | (stream < BLOCKING_LINES ? p->lines[0] : 0);
    return line;
}

static struct access *add_access(struct program *p, access_set *line, int site)
{
    p->accesses[p->count] = (struct access){.site = site, .before = *line};
    *line |= (access_set)1 << p->count;
    return &p->accesses[p->count++];
}

static struct box place(struct program *p, size_t width, size_t height, size_t depth)
{
    struct box box = {.width = width, .height = height, .depth = depth};

    box.pitch = width + pick(p, 12);
    box.slice = (height - 1) * box.pitch + width + pick(p, 20);
    box.offset = pick(p, BYTES - (depth - 1) * box.slice - (height - 1) * box.pitch - width + 1);
    return box;
}

static void mark(struct access *access, int buffer, const struct box *box, unsigned mode)
{
    for (size_t z = 0; z < box->depth; z++)
        for (size_t y = 0; y < box->height; y++)
            for (size_t x = 0; x < box->width; x++)
                access->bytes[buffer][box->offset + z * box->slice + y * box->pitch + x] |= mode;
}

static void random_copy(struct program *p, int stream, int twin)
{
    size_t width = 1 + pick(p, 8), height = 1 + pick(p, 4), depth = 1 + pick(p, 3);
    struct box to = place(p, width, height, depth), from = place(p, width, height, depth);
    int dst = pick(p, 8) == 0 ? PAGEABLE : (int)pick(p, 2);
    int src = (dst + 1 + (int)pick(p, 2)) % BUFFERS;
    weir_copy3d copy = {p->buffers[dst] + to.offset,
                        to.pitch,
                        to.slice,
                        p->buffers[src] + from.offset,
                        from.pitch,
                        from.slice,
                        width,
                        height,
                        depth};

    if (src == PAGEABLE)
        mark(add_access(p, &p->host, SITE_COPY + twin), src, &from, WEIR_READ);

    access_set *line = enqueue(p, stream);
    struct access *access = add_access(p, line, SITE_COPY + twin);
    if (src != PAGEABLE)
        mark(access, src, &from, WEIR_READ);
    mark(access, dst, &to, WEIR_WRITE);
    if (dst == PAGEABLE)
        p->host |= *line;
    if (twin)
        ASSERT_OK(weir_memcpy3d_async(&copy, p->streams[stream]));
    else
        ASSERT_OK(weir_memcpy3d_batch_async(&copy, 1, p->streams[stream]));
}

static void random_fill(struct program *p, int stream, int twin)
{
    struct box box = twin ? place(p, 1 + pick(p, 8), 1 + pick(p, 8), 1) : place(p, 96, 1, 1);
    int buffer = (int)pick(p, 2);

    /* Few places, so that a fill often repeats or covers an earlier one. */
    if (!twin)
        box = (struct box){pick(p, 4) * 96, 0, 0, 8 << pick(p, 3), 1, 1};

    char *dst = p->buffers[buffer] + box.offset;
    mark(add_access(p, enqueue(p, stream), SITE_FILL + twin), buffer, &box, WEIR_WRITE);
    if (twin)
        ASSERT_OK(
            weir_memset2d_async(dst, box.pitch, 0, box.width, box.height, p->streams[stream]));
    else
        ASSERT_OK(weir_memset_async(dst, 0, box.width, p->streams[stream]));
}

static void random_declaration(struct program *p, int stream, int on_host)
{
    struct box box = place(p, 1 + pick(p, 40), 1, 1);
    unsigned mode = 1 + (unsigned)pick(p, 3);
    int buffer = (int)pick(p, BUFFERS);
    char *ptr = p->buffers[buffer] + box.offset;

    mark(add_access(p, on_host ? &p->host : enqueue(p, stream), SITE_DECLARE + on_host), buffer,
         &box, mode);
    if (on_host)
        ASSERT_OK(weir_check_host_access(ptr, box.width, mode));
    else
        ASSERT_OK(weir_check_access(ptr, box.width, mode, p->streams[stream]));
}

static void random_kernel(struct program *p, int stream, int writes)
{
    struct box box = place(p, 1 + pick(p, 8), 1 + pick(p, 8), 1);
    int buffer = (int)pick(p, 2), pitch = (int)box.pitch;
    char *ptr = p->buffers[buffer] + box.offset;
    weir_dim3 grid = {(unsigned)box.height, 1, 1}, block = {(unsigned)box.width, 1, 1};
    void *args[] = {&ptr, &pitch, &writes};

    mark(add_access(p, enqueue(p, stream), SITE_KERNEL), buffer, &box,
         writes ? WEIR_WRITE : WEIR_READ);
    ASSERT_OK(weir_launch(p->kernel, grid, block, 0, args, p->streams[stream]));
}

static void random_order(struct program *p, int stream)
{
    int event = (int)pick(p, EVENTS), other = (int)pick(p, STREAMS);
    size_t choice = pick(p, 24);

    if (choice < 7) {
        p->recorded[event] = *enqueue(p, stream);
        ASSERT_OK(weir_event_record(p->events[event], p->streams[stream]));
    } else if (choice < 14) {
        *enqueue(p, stream) |= p->recorded[event];
        ASSERT_OK(weir_stream_wait_event(p->streams[stream], p->events[event]));
    } else if (choice < 20 && line_of(other) != line_of(stream)) {
        access_set waited_for = covered_by(p, other);

        *enqueue(p, stream) |= waited_for;
        ASSERT_OK(weir_stream_wait_stream(p->streams[stream], p->streams[other]));
    } else if (choice < 22) {
        p->host |= covered_by(p, stream);
        ASSERT_OK(weir_stream_sync(p->streams[stream]));
    } else if (choice < 23) {
        p->host |= p->recorded[event];
        ASSERT_OK(weir_event_sync(p->events[event]));
    } else if (pick(p, 3) == 0) {
        for (int line = 0; line < LINES; line++)
            p->host |= p->lines[line];
        ASSERT_OK(weir_device_sync(0));
    }
}

static bool conflict(const unsigned char *a, const unsigned char *b)
{
    for (size_t at = 0; at < BYTES; at++)
        if (a[at] && b[at] && ((a[at] | b[at]) & WEIR_WRITE))
            return true;
    return false;
}

static size_t racing_pairs_of_sites(const struct program *p)
{
    bool seen[BUFFERS][SITES][SITES] = {{{false}}};
    size_t pairs = 0;

    for (int later = 0; later < p->count; later++) {
        for (int earlier = 0; earlier < later; earlier++) {
            const struct access *a = &p->accesses[earlier], *b = &p->accesses[later];

            for (int buffer = 0; buffer < BUFFERS && !(b->before >> earlier & 1); buffer++) {
                if (seen[buffer][a->site][b->site] || !conflict(a->bytes[buffer], b->bytes[buffer]))
                    continue;
                seen[buffer][a->site][b->site] = seen[buffer][b->site][a->site] = true;
                pairs++;
            }
        }
    }
    return pairs;
}

static void set_up(struct program *p)
{
    static char pageable[BYTES];
    void *native;

    for (int i = 1; i < LINES; i++)
        p->streams[i] = test_stream(0, i < BLOCKING_LINES ? 0 : WEIR_STREAM_NONBLOCKING);
    ASSERT_OK(weir_stream_native(p->streams[LINES - 1], &native));
    ASSERT_OK(weir_stream_wrap(0, native, 0, &p->streams[LINES]));
    for (int i = 0; i < EVENTS; i++)
        p->events[i] = test_event(0);
    ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, BYTES, NULL, (void **)&p->buffers[DEVICE]));
    ASSERT_OK(weir_stream_sync(NULL));
    p->buffers[PINNED] = test_alloc(0, WEIR_MEMORY_PINNED, BYTES);
    p->buffers[PAGEABLE] = pageable;
}

struct trial {
    uint64_t seed;
    bool kernels;
};

/* In a process of its own, since a pair of call sites is reported only once. */
static void run_program(void *data)
{
    static struct program program;
    const struct trial *trial = data;
    struct program *p = &program;

    setenv("WEIR_CHECK_OPTIONS", "no-uninitialised", true);
    checker_on();
    setenv("WEIR_CHECK_OPTIONS", "no-uninitialised", 1); /* the model knows only order */
    if (trial->seed % 2)
        setenv("WEIR_HOST_JITTER", test_format("%ju", (uintmax_t)trial->seed), 1);
    p->random = test_random_seed(trial->seed);
    set_up(p);
    if (trial->kernels)
        p->kernel = test_kernel(0, source, "touch");

    size_t length = 4 + pick(p, MAX_ACCESSES - 8), waits = 1 + pick(p, 12);
    while ((size_t)p->count < length) {
        static void (*const steps[])(struct program *, int, int) = {
            random_copy, random_fill, random_declaration, random_kernel, random_kernel};

        steps[pick(p, trial->kernels ? 5 : 3)](p, (int)pick(p, STREAMS), (int)pick(p, 2));
        if (!trial->kernels)
            ASSERT_EQ(weir_check_findings(), racing_pairs_of_sites(p));
        for (size_t i = pick(p, waits); i > 0; i--)
            random_order(p, (int)pick(p, STREAMS));
    }

    int stream = (int)pick(p, STREAMS);
    mark(add_access(p, enqueue(p, stream), SITE_FREE), DEVICE, &(struct box){0, 0, 0, BYTES, 1, 1},
         WEIR_WRITE);
    ASSERT_OK(weir_free_async(p->buffers[DEVICE], p->streams[stream]));
    ASSERT_OK(weir_device_sync(0));
    ASSERT_EQ(weir_check_findings(), racing_pairs_of_sites(p));
}

static void run_programs(int count, bool kernels)
{
    int clean = 0;

    for (int i = 0; i < count; i++) {
        struct test_child child = test_in_child(run_program, &(struct trial){i + 1, kernels});
        size_t length = strlen(child.output);

        ASSERT_MSG(child.exit_code == 0, "program %d: %s", i + 1,
                   child.output + (length > 2000 ? length - 2000 : 0));
        clean += strstr(child.output, "summary: 0 findings") != NULL;
    }
    ASSERT_MSG(count < 50 || (clean > 0 && clean < count), "%d of %d are clean", clean, count);
}

TEST(check_model, copies_fills_and_declarations, NEEDS_RACES | NEEDS_HEAVY)
{
    run_programs(test_scaled(test_machine.gpu ? 5 : 100), false);
}

TEST(check_model, with_kernels, NEEDS_RACES | NEEDS_HEAVY | NEEDS_HOST | NEEDS_KERNELS)
{
    run_programs(100, true);
}
