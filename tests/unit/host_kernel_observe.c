/* What an observer is told, byte for byte. */
#include "tests/support/harness.h"

#include "host/kernel/access_map.h"
#include "host/kernel/kernels.h"
#include "toolchain/toolchain.h"

#include <stdatomic.h>

/* Large enough that its maps come from the system, and span many chunks. */
enum { BYTES = 1 << 20, UPDATE = WEIR_READ | WEIR_WRITE | WR_ATOMIC };

static _Alignas(64) unsigned char storage[BYTES + 128];
static unsigned char *const arena = storage + 64;

static struct {
    size_t size; /* of the one allocation, which starts at `arena` */
    unsigned char seen[BYTES], expected[BYTES];
    size_t touches, bytes_elsewhere;
    atomic_int refused;
    int finished;
} record;

static bool admit(wr_observer *self, const wr_kernel_access *access, uintptr_t *begin,
                  uintptr_t *end)
{
    (void)self;
    *begin = (uintptr_t)arena;
    *end = *begin + record.size;
    if (access->address >= *begin && access->address < *end &&
        access->size <= *end - access->address)
        return true;
    record.refused++;
    return false;
}

static void touched(wr_observer *self, const wr_touch *touches, size_t count, unsigned access)
{
    (void)self;
    record.touches += count;
    for (const wr_touch *touch = touches; touch < touches + count; touch++) {
        for (size_t i = 0; i < touch->count * touch->width; i++) {
            size_t at = touch->start + i / touch->width * touch->stride + i % touch->width -
                        (uintptr_t)arena;

            if (at < BYTES)
                record.seen[at] |= (unsigned char)access;
            else
                record.bytes_elsewhere++;
        }
    }
}

static void finished(wr_observer *self)
{
    wr_kernel_code_release(self->code);
    record.finished++;
}

static void sampled(wr_observer *self, const wr_kernel_access *access, uintptr_t begin,
                    uintptr_t end)
{
    (void)self;
    ASSERT(begin <= access->address && access->address + access->size <= end);
}

static wr_observer observer = {
    .admit = admit, .touched = touched, .finished = finished, .sampled = sampled};

static void expect(size_t first, size_t size, unsigned access)
{
    for (size_t at = first; at < first + size; at++)
        record.expected[at] |= (unsigned char)access;
}

static void assert_as_expected(void)
{
    for (size_t at = 0; at < BYTES; at++)
        ASSERT_MSG(record.seen[at] == record.expected[at], "byte %zu has access %d, not %d", at,
                   record.seen[at], record.expected[at]);
}

TEST(host_observe, footprints_agree_with_a_plain_map, NEEDS_NOTHING)
{
    unsigned state = 1;

    for (int round = 0; round < 24; round++) {
        size_t begin = (size_t)rand_r(&state) % 100, end = BYTES >> round % 12;
        wr_footprint footprint = {0};

        memset(&record, 0, sizeof(record));
        for (int i = 0; i < 2000; i++) {
            size_t at = begin + (size_t)rand_r(&state) % (end - begin);
            size_t size = wr_min(1 + (size_t)rand_r(&state) % (i % 500 ? 9 : 70000), end - at);
            unsigned kind = (unsigned)rand_r(&state) % WR_MAPS;
            wr_region *region = wr_footprint_find(&footprint, (uintptr_t)arena + at, size);
            wr_marks marks;

            if (region == NULL)
                region =
                    wr_footprint_add(&footprint, (uintptr_t)arena + begin, (uintptr_t)arena + end);
            ASSERT(region != NULL && wr_region_marks(region, kind, &marks));
            wr_marks_set(marks, (uintptr_t)arena + at, size);
            expect(at, size, wr_access_of(kind));
        }
        ASSERT_EQ(footprint.count, 1);
        wr_footprint_report(&footprint, &observer);
        wr_footprint_clear(&footprint);
        assert_as_expected();
        ASSERT_EQ(record.bytes_elsewhere, 0);
    }
}

static const char source[] =
    "#define KERNEL(name) extern \"C\" __global__ void name(char *p)\n"
    "#define I (blockIdx.x * blockDim.x + threadIdx.x)\n"
    "struct big { char bytes[300]; };\n"
    "struct __attribute__((packed)) odd { char c; long long value; };\n"
    "__device__ int counter; __device__ const int table[] = {0, 1, 2, 3};\n"
    "__device__ __noinline__ big changed(big b) { b.bytes[I] = 1; return b; }\n"
    "KERNEL(column) { ((double *)p)[I * 16 + 3] = ((const float *)p)[I * 32]; }\n"
    "KERNEL(woven) { p[threadIdx.x * gridDim.x + blockIdx.x] = 1; }\n"
    "KERNEL(runs) { volatile short *s = (short *)p; int i = I;\n"
    "  s[70000 + i * 37 % 101] = s[i / 2] + s[20000 + i / 3 * 7 + i % 3] + s[60000 - i]; }\n"
    "KERNEL(forms) {\n"
    "  *(big *)(p + 1000) = changed(*(big *)(p + 2000));\n"
    "  memcpy(p + 3001, p + 4001, 200); __builtin_memset(p + 5003, 1, 77);\n"
    "  *(float4 *)(p + 6000) = *(float4 *)(p + 6032);\n"
    "  ((odd *)(p + 7000))->value = *(short *)(p + 7100) + p[7200];\n"
    "  atomicAdd((int *)(p + 8000), 1); atomicAdd((double *)(p + 8008), 1);\n"
    "  atomicCAS((unsigned short *)(p + 8020), 0, 1);\n"
    "  sincosf(I, (float *)(p + 9000), (float *)(p + 9008)); }\n"
    "KERNEL(own_memory) { __shared__ int s[64]; extern __shared__ int d[]; volatile int l[9];\n"
    "  int *volatile h = new int(0); l[I % 9] = table[I % 4] + \"text\"[I % 4];\n"
    "  s[threadIdx.x] = d[threadIdx.x] = l[I % 9] + *h; __syncthreads(); delete h;\n"
    "  atomicAdd(&counter, s[0] + d[1]); }\n"
    "KERNEL(overrun) { ((int *)p)[I] = -1; __syncthreads(); p[I * 4] = 7; }\n"
    "KERNEL(wild) { char *volatile at = I == 0 ? nullptr : (char *)table; at[1] += 1; }\n";

static void *load(bool observed, wr_bytes *image)
{
    wr_compile_job job = {.source = source, .name = "k.cu", .observed = observed};
    void *module;

    setenv("WEIR_BACKEND", "host", 1);
    ASSERT_OK(weir_device_sync(0));
    ASSERT_OK(wr_host_toolchain.compile(&job, image));
    ASSERT_OK(wr_host_kernels.load(0, image->data, image->size, &module));
    return module;
}

static void run(void *module, const char *name, unsigned blocks, unsigned threads, size_t size,
                wr_observer *watcher)
{
    unsigned char *pointer = arena;
    wr_launch launch = {NULL,  {blocks, 1, 1}, {threads, 1, 1}, 256, (void *[]){&pointer}, watcher,
                        false, false};
    weir_stream stream = test_stream(0, 0);
    void *native;

    memset(&record, 0, sizeof(record));
    memset(storage, 0, sizeof(storage));
    record.size = size;
    ASSERT_OK(weir_stream_native(stream, &native));
    ASSERT_OK(wr_host_kernels.function(0, module, name, &launch.function));
    ASSERT_OK(wr_host_kernels.launch(0, &launch, native));
    ASSERT_OK(weir_stream_sync(stream));
    ASSERT_EQ(record.finished, watcher != NULL);
}

static void check_exact_bytes(void *module)
{
    run(module, "column", 100, 64, BYTES, &observer);
    for (size_t i = 0; i < 6400; i++) {
        expect(i * 128, 4, WEIR_READ);
        expect(i * 128 + 24, 8, WEIR_WRITE);
    }
    assert_as_expected();
    ASSERT_EQ(record.touches, 2);

    /* Enough threads for several cores, whose marks share bytes. */
    run(module, "woven", BYTES / 1024, 1024, BYTES, &observer);
    expect(0, BYTES, WEIR_WRITE);
    assert_as_expected();

    run(module, "runs", 100, 64, BYTES, &observer);
    for (size_t i = 0; i < 6400; i++) {
        expect(2 * (i / 2), 2, WEIR_READ);
        expect(2 * (20000 + i / 3 * 7 + i % 3), 2, WEIR_READ);
        expect(2 * (60000 - i), 2, WEIR_READ);
        expect(2 * (70000 + i * 37 % 101), 2, WEIR_WRITE);
    }
    assert_as_expected();

    static const struct {
        unsigned first, size, access;
    } forms[] = {{1000, 300, WEIR_WRITE}, {2000, 300, WEIR_READ}, {3001, 200, WEIR_WRITE},
                 {4001, 200, WEIR_READ},  {5003, 77, WEIR_WRITE}, {6000, 16, WEIR_WRITE},
                 {6032, 16, WEIR_READ},   {7001, 8, WEIR_WRITE},  {7100, 2, WEIR_READ},
                 {7200, 1, WEIR_READ},    {8000, 4, UPDATE},      {8008, 8, UPDATE},
                 {8020, 2, UPDATE},       {9000, 4, WEIR_WRITE},  {9008, 4, WEIR_WRITE}};
    run(module, "forms", 1, 2, BYTES, &observer);
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        expect(forms[i].first, forms[i].size, forms[i].access);
    assert_as_expected();
    ASSERT_EQ(record.refused + record.bytes_elsewhere, 0);

    run(module, "own_memory", 8, 64, BYTES, &observer);
    ASSERT_EQ(record.refused, 0);
    ASSERT_EQ(record.bytes_elsewhere, sizeof(int));
}

static void check_refusals(void *module)
{
    /* Thread 100 has half of its word inside, and the rest of its block must not wait for it. */
    run(module, "overrun", 4, 64, 402, &observer);
    expect(0, 400, WEIR_WRITE);
    assert_as_expected();
    ASSERT_EQ(record.refused, 156);
    for (size_t at = 0; at < 1024; at++)
        ASSERT_EQ(arena[at], at >= 400 ? 0 : at % 4 == 0 ? 7 : 255);

    run(module, "wild", 1, 2, BYTES, &observer);
    ASSERT_EQ(record.refused, 2);

    run(module, "overrun", 4, 64, 402, NULL);
    ASSERT_EQ(arena[1020], 7);
}

static void check_observed_module(void)
{
    wr_bytes image;
    void *module = load(true, &image);

    check_exact_bytes(module);
    check_refusals(module);
    ASSERT_OK(wr_host_kernels.unload(0, module));
    free(image.data);
}

TEST(host_observe, a_kernel_reports_exactly_what_it_touches, NEEDS_NOTHING)
{
    check_observed_module();
}

TEST(host_observe, so_does_one_that_clang_built, NEEDS_NOTHING)
{
    if (test_run_program((const char *[]){"clang++", "--version", NULL}).exit_code != 0)
        test_skip("there is no clang++");
    setenv("WEIR_HOST_CXX", "clang++", 1);
    check_observed_module();
}

TEST(host_observe, a_plain_build_reports_only_its_end, NEEDS_NOTHING)
{
    wr_bytes image;
    void *module = load(false, &image);

    run(module, "overrun", 4, 64, 402, &observer);
    ASSERT_EQ(record.touches + record.refused, 0);
    ASSERT_EQ(arena[1020], 7);
    ASSERT_OK(wr_host_kernels.unload(0, module));
    free(image.data);
}
