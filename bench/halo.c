#include "bench/halo.h"

enum { BLOCK_THREADS = 256 };

/* A thread for each element, and whole blocks for each box. */
static const char source[] =
    "struct box { double *dst; const double *src;\n"
    "    unsigned dst_pitch, dst_slice, src_pitch, src_slice, nx, ny, count, first_block; };\n"
    "struct list { box boxes[26]; };\n"
    "extern \"C\" __global__ void halo(list all) {\n"
    "    unsigned k = 0;\n"
    "    while (k < 25 && all.boxes[k + 1].first_block <= blockIdx.x) k++;\n"
    "    const box b = all.boxes[k];\n"
    "    unsigned i = (blockIdx.x - b.first_block) * blockDim.x + threadIdx.x;\n"
    "    if (i >= b.count) return;\n"
    "    unsigned x = i % b.nx, y = i / b.nx % b.ny, z = i / b.nx / b.ny;\n"
    "    b.dst[z * b.dst_slice + y * b.dst_pitch + x] =\n"
    "        b.src[z * b.src_slice + y * b.src_pitch + x];\n"
    "}\n";

static struct hand_box {
    void *dst;
    const void *src;
    unsigned dst_pitch, dst_slice, src_pitch, src_slice, nx, ny, count, first_block;
} planned[HALO_BOXES];
static unsigned planned_blocks;
static void *kernel;

weir_copy3d halo_pack(struct cube cube, const size_t first[3], const size_t size[3], weir_memory to,
                      size_t offset)
{
    size_t side = cube.edge + 2 * cube.halo;
    size_t pitch = side * cube.element;
    size_t width = size[0] * cube.element;

    return (weir_copy3d){.dst = copy_buffers.dst[to] + offset,
                         .dst_pitch = width,
                         .dst_slice = width * size[1],
                         .src = copy_buffers.src[WEIR_MEMORY_DEVICE] +
                                (first[2] * side + first[1]) * pitch + first[0] * cube.element,
                         .src_pitch = pitch,
                         .src_slice = pitch * side,
                         .width = width,
                         .height = size[1],
                         .depth = size[2]};
}

weir_copy3d halo_x_face(struct cube cube, weir_memory to)
{
    return halo_pack(cube, (size_t[]){cube.halo, cube.halo, cube.halo},
                     (size_t[]){1, cube.edge, cube.edge}, to, 0);
}

weir_copy3d halo_reversed(weir_copy3d box, weir_memory packed)
{
    return (weir_copy3d){.dst = copy_buffers.dst[WEIR_MEMORY_DEVICE] +
                                ((const char *)box.src - copy_buffers.src[WEIR_MEMORY_DEVICE]),
                         .dst_pitch = box.src_pitch,
                         .dst_slice = box.src_slice,
                         .src = copy_buffers.src[packed] +
                                ((char *)box.dst - copy_buffers.dst[packed]),
                         .src_pitch = box.dst_pitch,
                         .src_slice = box.dst_slice,
                         .width = box.width,
                         .height = box.height,
                         .depth = box.depth};
}

void halo_list(struct cube cube, weir_memory packed, bool unpacks, weir_copy3d boxes[HALO_BOXES])
{
    const size_t inner[3] = {cube.halo, cube.halo, cube.edge};
    const size_t outer[3] = {0, cube.halo, cube.halo + cube.edge};
    const size_t sizes[3] = {cube.halo, cube.edge, cube.halo};
    const size_t *from = unpacks ? outer : inner;
    size_t offset = 0;

    for (size_t i = 0; i < HALO_BOXES; i++) {
        size_t which = i + (i >= HALO_BOXES / 2);
        size_t x = which % 3;
        size_t y = which / 3 % 3;
        size_t z = which / 9;
        size_t size[3] = {sizes[x], sizes[y], sizes[z]};

        boxes[i] = halo_pack(cube, (size_t[]){from[x], from[y], from[z]}, size, packed, offset);
        if (unpacks)
            boxes[i] = halo_reversed(boxes[i], packed);
        offset += size[0] * size[1] * size[2] * cube.element;
    }
}

static unsigned doubles(size_t bytes)
{
    return (unsigned)(bytes / sizeof(double));
}

void halo_plan_by_hand(const weir_copy3d boxes[HALO_BOXES])
{
    if (bench_vendor && !kernel)
        BENCH_VENDOR_OK(bench_vendor->kernel_compile(source, "halo", &kernel));
    planned_blocks = 0;
    for (size_t i = 0; i < HALO_BOXES; i++) {
        const weir_copy3d *box = &boxes[i];

        planned[i] = (struct hand_box){box->dst,
                                       box->src,
                                       doubles(box->dst_pitch),
                                       doubles(box->dst_slice),
                                       doubles(box->src_pitch),
                                       doubles(box->src_slice),
                                       doubles(box->width),
                                       (unsigned)box->height,
                                       doubles(box->width * box->height * box->depth),
                                       planned_blocks};
        planned_blocks += (planned[i].count + BLOCK_THREADS - 1) / BLOCK_THREADS;
    }
}

void halo_launch_by_hand(void)
{
    BENCH_VENDOR_OK(bench_vendor->launch(kernel, planned_blocks, BLOCK_THREADS, (void *[]){planned},
                                         copy_buffers.native));
}
