#include "common/copy/launch.h"

enum { LINE_BYTES = 128 };

wr_divisor wr_divisor_of(unsigned value)
{
    if (value <= 1)
        return (wr_divisor){1, 1, 0};

    unsigned shift = 63 - (unsigned)__builtin_clz(value - 1);
    return (wr_divisor){value, (unsigned)(((uint64_t)1 << shift) / value + 1), shift};
}

/* The largest power of two, up to `most`, that divides everything ORed into `bits`. */
static size_t alignment(size_t bits, size_t most)
{
    bits |= most;
    return bits & -bits;
}

static size_t strides(const weir_copy3d *box, size_t pitch, size_t slice)
{
    return (box->height > 1 ? pitch : 0) | (box->depth > 1 ? slice : 0);
}

/* Every row gets as many cells as the worst-placed one needs. */
static size_t words_in_row(const weir_copy3d *box, wr_kernel_box *described)
{
    size_t grain = box->width >= wr_threshold.line_row_bytes ? LINE_BYTES : WR_WORD_BYTES;
    size_t step = alignment(strides(box, box->dst_pitch, box->dst_slice), grain);
    size_t lead = ((uintptr_t)described->dst & (step - 1)) + grain - step;

    described->lead_mask = (unsigned)grain - 1;
    return wr_divide_up(lead + box->width, WR_WORD_BYTES);
}

static void describe_destination(const weir_copy3d *box, const wr_side *dst,
                                 wr_kernel_box *described)
{
    *described = (wr_kernel_box){.dst = wr_kernel_address(box->dst, dst),
                                 .dst_pitch = box->dst_pitch,
                                 .dst_slice = box->dst_slice,
                                 .height = wr_divisor_of((unsigned)box->height),
                                 .width = (unsigned)box->width};
}

static unsigned count_tiles(const weir_copy3d *box, size_t row_cells, unsigned thread_cells,
                            wr_kernel_box *described)
{
    described->row_cells = wr_divisor_of((unsigned)row_cells);
    described->cells = (unsigned)(row_cells * wr_box_rows(box));
    return (unsigned)wr_divide_up(described->cells, thread_cells * WR_BLOCK_THREADS);
}

static bool goes_by_words(const weir_copy3d *box, const wr_kernel_box *described, size_t unit)
{
    enum { SECTOR_BYTES = 32 };
    size_t placement = (uintptr_t)described->dst | strides(box, box->dst_pitch, box->dst_slice);

    /* Large elements lose only where each warp would leave a sector half written. */
    if (unit >= 8)
        return box->width >= wr_threshold.line_row_bytes && placement % SECTOR_BYTES != 0;
    return box->width / unit >=
           wr_threshold.word_row_elements * (box->dst_pitch == box->width ? 1 : 3);
}

unsigned wr_describe_copy(const weir_copy3d *box, const wr_side *dst, const wr_side *src,
                          wr_kernel_box *described)
{
    describe_destination(box, dst, described);
    described->src = wr_kernel_address(box->src, src);
    described->src_pitch = box->src_pitch;
    described->src_slice = box->src_slice;
    described->src_end = described->src + (box->depth - 1) * box->src_slice +
                         (box->height - 1) * box->src_pitch + box->width;

    size_t unit = alignment(
        (uintptr_t)described->dst | (uintptr_t)described->src | box->width |
            strides(box, box->dst_pitch | box->src_pitch, box->dst_slice | box->src_slice),
        WR_WORD_BYTES);
    if (goes_by_words(box, described, unit))
        return count_tiles(box, words_in_row(box, described), WR_THREAD_WORDS, described);
    described->unit = (unsigned)unit;
    return count_tiles(box, box->width / unit, WR_THREAD_ELEMENTS, described);
}

weir_status wr_launch_builtin(wr_target target, wr_builtin which, size_t blocks, void *const *args,
                              bool crosses_link)
{
    wr_launch launch = {.function = target.device->copier->functions[which],
                        .grid = {(unsigned)blocks, 1, 1},
                        .block = {WR_BLOCK_THREADS, 1, 1},
                        .args = args,
                        .urgent = crosses_link};

    return wr_enqueue(target, (wr_command){WR_COMMAND_LAUNCH, .launch = &launch});
}

static size_t most_blocks(wr_target target, const wr_side *dst, const wr_side *src)
{
    if (dst->kind != WEIR_MEMORY_PINNED && src->kind != WEIR_MEMORY_PINNED)
        return SIZE_MAX;
    return (size_t)target.device->attrs[WEIR_DEVICE_COMPUTE_UNITS] *
           wr_threshold.link_blocks_per_unit;
}

weir_status wr_launch_copy(wr_target target, const wr_transfer *transfer)
{
    size_t most = most_blocks(target, &transfer->dst, &transfer->src);
    wr_cut cut = wr_cut_box(&transfer->box, WR_KERNEL_MAX_BYTES);

    for (size_t i = 0; i < cut.count; i++) {
        weir_copy3d piece = wr_cut_piece(&cut, i);
        wr_kernel_box box;
        unsigned tiles = wr_describe_copy(&piece, &transfer->dst, &transfer->src, &box);

        WR_TRY(wr_launch_builtin(target, WR_BUILTIN_BOX, wr_min(tiles, most),
                                 (void *[]){&box, &tiles},
                                 wr_crosses_link(&transfer->dst, &transfer->src)));
    }
    return WEIR_OK;
}

size_t wr_fill_unit(const weir_copy3d *box, const wr_side *dst)
{
    return alignment((uintptr_t)wr_kernel_address(box->dst, dst) | box->width |
                         strides(box, box->dst_pitch, box->dst_slice),
                     WR_WORD_BYTES);
}

unsigned wr_describe_fill(const weir_copy3d *box, const wr_side *dst, wr_kernel_box *described)
{
    describe_destination(box, dst, described);
    described->unit = (unsigned)wr_fill_unit(box, dst);
    return count_tiles(box, box->width / described->unit, WR_THREAD_FILLS, described);
}

/* `pattern` starts at the box's first column. */
static weir_status fill_piece(wr_target target, const weir_copy3d *piece, const wr_side *dst,
                              wr_kernel_pattern *pattern)
{
    size_t most = most_blocks(target, dst, dst);
    size_t unit = wr_fill_unit(piece, dst);
    bool crosses_link = wr_crosses_link(dst, dst);
    wr_kernel_box box;

    if (unit % pattern->size.value != 0 || piece->width / unit > wr_threshold.fill_row_elements) {
        describe_destination(piece, dst, &box);

        unsigned tiles = count_tiles(piece, words_in_row(piece, &box), WR_THREAD_FILLS, &box);
        return wr_launch_builtin(target, WR_BUILTIN_FILL, wr_min(tiles, most),
                                 (void *[]){&box, &tiles, pattern}, crosses_link);
    }

    unsigned tiles = wr_describe_fill(piece, dst, &box);
    return wr_launch_builtin(target, WR_BUILTIN_FILL_ELEMENTS, wr_min(tiles, most),
                             (void *[]){&box, &tiles, &pattern->halves[0], &pattern->halves[1]},
                             crosses_link);
}

weir_status wr_launch_fill(wr_target target, const wr_fill *fill)
{
    /* A row of two bytes can straddle two words, but none has more cells than bytes. */
    wr_cut cut = wr_cut_box(&fill->box, WR_KERNEL_MAX_BYTES);

    for (size_t i = 0; i < cut.count; i++) {
        weir_copy3d piece = wr_cut_piece(&cut, i);
        wr_kernel_pattern pattern = {.size = wr_divisor_of((unsigned)fill->pattern.size)};

        wr_pattern_repeat(&fill->pattern, wr_cut_column(&cut, i), pattern.halves,
                          sizeof(pattern.halves));
        WR_TRY(fill_piece(target, &piece, &fill->dst, &pattern));
    }
    return WEIR_OK;
}
