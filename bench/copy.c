/* The cases in which the vendor's copies have cliffs. Without a GPU the arrays are smaller. */
#include "bench/copy_cub.h"
#include "bench/halo.h"

#include <stdlib.h>
#include <string.h>

#define PAGEABLE WEIR_MEMORY_PAGEABLE
#define PINNED WEIR_MEMORY_PINNED
#define DEVICE WEIR_MEMORY_DEVICE

static size_t large_bytes;

static struct bench_result single(const char *name, weir_memory to, weir_memory from,
                                  weir_copy3d box, double min_ratio)
{
    return copy_bench(&(struct copy_case){name, to, from, &box, 1, .min_ratio = min_ratio});
}

/* `judged` is 1 for the shapes that have floors, and 0 for others. */
static void faces(struct cube cube, const char *label, double judged)
{
    size_t first[3] = {cube.halo, cube.halo, cube.halo};
    size_t interior[3] = {cube.edge, cube.edge, cube.edge};

    single(copy_name("x face%s, on the device", label), DEVICE, DEVICE, halo_x_face(cube, DEVICE),
           12 * judged);
    single(copy_name("x face%s, to pinned", label), PINNED, DEVICE, halo_x_face(cube, PINNED),
           5 * judged);
    single(copy_name("x face%s, to pageable", label), PAGEABLE, DEVICE, halo_x_face(cube, PAGEABLE),
           4 * judged);
    single(copy_name("interior%s, on the device", label), DEVICE, DEVICE,
           halo_pack(cube, first, interior, DEVICE, 0), 1.8 * judged);
}

static void halos(struct cube cube, const char *label, double judged)
{
    weir_copy3d boxes[HALO_BOXES];

    for (int unpacks = 0; unpacks < 2; unpacks++) {
        halo_list(cube, DEVICE, unpacks, boxes);
        copy_bench(&(struct copy_case){
            copy_name("26 halo boxes%s, %s", label, unpacks ? "unpack" : "pack"), DEVICE, DEVICE,
            boxes, HALO_BOXES, .against = "a loop", .min_ratio = (unpacks ? 4.5 : 7) * judged});
    }
}

static void by_hand(void *data, size_t count)
{
    (void)data;
    while (count-- > 0) {
        halo_launch_by_hand();
        copy_vendor_sync();
    }
}

static void halos_by_hand(size_t edge, weir_memory packed, bool unpacks)
{
    weir_copy3d boxes[HALO_BOXES];

    halo_list((struct cube){edge, 2, sizeof(double)}, packed, unpacks, boxes);
    halo_plan_by_hand(boxes);
    copy_bench(&(struct copy_case){
        copy_name("halo of %zu^3, %s %s", edge, unpacks ? "unpack from" : "pack to",
                  packed == DEVICE ? "the device" : "pinned"),
        unpacks ? DEVICE : packed, unpacks ? packed : DEVICE, boxes, HALO_BOXES, .vendor = by_hand,
        .against = "a hand-written kernel",
        .min_ratio = edge >= 256 && packed == DEVICE ? 1 : 0.9});
}

static void by_vendor_batch(void *data, size_t count)
{
    const struct copy_run *run = data;

    while (count-- > 0) {
        BENCH_VENDOR_OK(bench_vendor->copy_batch(run->dsts, run->srcs, run->sizes, run->spec->count,
                                                 copy_buffers.native));
        copy_vendor_sync();
    }
}

static bool vendor_has_batch(void)
{
    void *dst = copy_buffers.dst[DEVICE];
    void *src = copy_buffers.src[DEVICE];

    if (!bench_vendor)
        return false;

    int code = bench_vendor->copy_batch(&dst, &src, &(size_t){8}, 1, copy_buffers.native);
    copy_vendor_sync();
    return code != VENDOR_UNSUPPORTED;
}

#ifdef WEIR_BENCH_CUB
/* The first turn, which prepares, is never among those that count. */
static void by_cub(void *data, size_t count)
{
    static bool prepared;
    const struct copy_run *run = data;

    if (!prepared)
        BENCH_VENDOR_OK(copy_cub_prepare(run->dsts, run->srcs, run->sizes, run->spec->count));
    prepared = true;
    while (count-- > 0) {
        BENCH_VENDOR_OK(copy_cub_run(copy_buffers.native));
        copy_vendor_sync();
    }
}
#endif

static void against_cub(struct copy_case spec)
{
    spec.name = "1024 copies of 4 KiB, CUB";
#ifdef WEIR_BENCH_CUB
    spec.vendor = by_cub;
    spec.against = "DeviceMemcpy::Batched";
    spec.min_ratio = 1;
    if (strcmp(weir_backend_name(), "cuda") == 0) {
        copy_bench(&spec);
        return;
    }
#endif
    bench_skip(spec.name, "needs nvcc, CUB and the cuda backend");
}

static void batches(void)
{
    enum { ITEMS = 1024 };
    static weir_copy3d items[ITEMS];
    struct test_random random = test_random_seed(2);
    struct copy_case spec = {"1024 copies of 4 KiB", DEVICE,         DEVICE, items, ITEMS,
                             .against = "a loop",    .min_ratio = 60};

    for (size_t i = 0; i < ITEMS; i++)
        items[i] = copy_flat(DEVICE, i * 8 * KIB, DEVICE, i * 389 % ITEMS * 8 * KIB, 4 * KIB);
    copy_bench(&spec);
    against_cub(spec);
    spec.name = "1024 copies of 4 KiB, vendor's batch";
    spec.vendor = by_vendor_batch;
    spec.against = "cuMemcpyBatchAsync";
    if (vendor_has_batch())
        copy_bench(&spec);
    else
        bench_skip(spec.name, "the vendor has no batch call");

    static const char *const names[] = {"pageable", "pinned", "the device"};
    for (weir_memory from = PAGEABLE; from <= DEVICE; from++) {
        for (size_t i = 0; i < ITEMS; i++)
            items[i] = copy_flat(DEVICE, i * 16411, from, test_random_below(&random, 16 * MIB),
                                 test_random_size(&random, 1, 16 * KIB));
        copy_bench(&(struct copy_case){copy_name("1024 odd copies, from %s", names[from]), DEVICE,
                                       from, items, ITEMS, .against = "a loop", .turns = 11});
    }
    for (size_t i = 0; i < ITEMS; i++)
        items[i] =
            halo_pack((struct cube){128, 3, 8}, (size_t[]){i % 8 * 16, i / 8 % 8 * 16, i / 64 * 8},
                      (size_t[]){2, 16, 8}, DEVICE, i * 2 * KIB);
    copy_bench(&(struct copy_case){"1024 small boxes", DEVICE, DEVICE, items, ITEMS,
                                   .against = "a loop", .turns = 11});
}

static void by_aligned_copy(void *data, size_t count)
{
    (void)data;
    while (count-- > 0) {
        BENCH_VENDOR_OK(bench_vendor->copy(copy_buffers.dst[DEVICE], copy_buffers.src[DEVICE],
                                           large_bytes, copy_buffers.native));
        copy_vendor_sync();
    }
}

static void misaligned_copies(void)
{
    static const size_t offsets[][2] = {{6, 1}, {0, 4}, {3, 3}, {24, 112}};

    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        weir_copy3d box = copy_flat(DEVICE, offsets[i][0], DEVICE, offsets[i][1], large_bytes);

        copy_bench(&(struct copy_case){copy_name("%zu MiB misaligned, dst +%zu, src +%zu",
                                                 large_bytes / MIB, offsets[i][0], offsets[i][1]),
                                       DEVICE, DEVICE, &box, 1, .vendor = by_aligned_copy,
                                       .against = "aligned", .min_ratio = 0.95, .turns = 21});
    }
}

static void by_aligned_memset(void *data, size_t count)
{
    (void)data;
    while (count-- > 0) {
        BENCH_VENDOR_OK(
            bench_vendor->set(copy_buffers.dst[DEVICE], 1, large_bytes, copy_buffers.native));
        copy_vendor_sync();
    }
}

static void fills(struct cube cube)
{
    static const size_t patterns[][2] = {{8, 0}, {3, 5}, {127, 0}};
    const char *bytes = copy_buffers.src[PAGEABLE];
    size_t pitch = (cube.edge + 2 * cube.halo) * cube.element;
    weir_copy3d rows = {.dst = copy_buffers.dst[DEVICE] + 24,
                        .dst_pitch = pitch,
                        .width = 8,
                        .height = cube.edge * cube.edge,
                        .depth = 1};

    copy_bench(&(struct copy_case){"2D memset, 8 B rows", DEVICE, DEVICE, &rows, 1, bytes, 1,
                                   .min_ratio = 10});
    rows.width = 13;
    rows.dst_pitch = 1001;
    copy_bench(&(struct copy_case){"2D memset, 13 B rows, odd pitch", DEVICE, DEVICE, &rows, 1,
                                   bytes, 1, .min_ratio = 0});
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        size_t size = patterns[i][0];
        weir_copy3d box = copy_flat(DEVICE, patterns[i][1], DEVICE, 0, large_bytes / size * size);

        copy_bench(&(struct copy_case){copy_name("%zu MiB fill, %zu B pattern, dst +%zu",
                                                 large_bytes / MIB, size, patterns[i][1]),
                                       DEVICE, DEVICE, &box, 1, bytes, size, by_aligned_memset,
                                       "memset", .min_ratio = 0.9, .turns = 21});
    }
}

static void pageable(void)
{
    size_t size = large_bytes / 4;

    single(copy_name("%zu MiB pageable, upload", size / MIB), DEVICE, PAGEABLE,
           copy_flat(DEVICE, 0, PAGEABLE, 0, size), 4);
    single(copy_name("%zu MiB pageable, download", size / MIB), PAGEABLE, DEVICE,
           copy_flat(PAGEABLE, 0, DEVICE, 0, size), 2.5);
    single("odd size pageable, upload", DEVICE, PAGEABLE,
           copy_flat(DEVICE, 3, PAGEABLE, 5, size / 7), 0);
    single("odd size pageable, download", PAGEABLE, DEVICE,
           copy_flat(PAGEABLE, 3, DEVICE, 5, size / 7), 0);
}

int main(int argc, char **argv)
{
    static const size_t edges[] = {32, 64, 128, 256, 500};

    bench_start(argc, argv);

    struct cube doubles = {bench_vendor ? 512 : 160, 3, sizeof(double)};
    struct cube odd = {bench_vendor ? 301 : 101, 2, 3};
    size_t side = doubles.edge + 2 * doubles.halo;
    large_bytes = bench_vendor ? GIB : 32 * MIB;
    copy_start(side * side * side * doubles.element);

    faces(doubles, "", 1);
    halos(doubles, "", 1);
    faces(odd, " (3 B cells)", 0);
    halos(odd, " (3 B cells)", 0);
    for (size_t i = 0; i < 4 * COUNT_OF(edges) && edges[i / 4] <= doubles.edge; i++)
        halos_by_hand(edges[i / 4], i % 4 < 2 ? DEVICE : PINNED, i % 2 != 0);
    batches();
    misaligned_copies();
    fills(doubles);
    pageable();
    copy_finish();
    return bench_finish();
}
