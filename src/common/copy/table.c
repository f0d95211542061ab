#include "common/copy/table.h"

#include <string.h>

/* Keeps a launch under AMD's 2^32 threads: one box adds at most 2^20 tiles. */
enum { MOST_TILES = 1 << 22 };

static void count_box(wr_table *table, unsigned tiles, bool crosses_link)
{
    unsigned at = table->count++;

    table->args.tile_ends[at] = (at > 0 ? table->args.tile_ends[at - 1] : 0) + tiles;
    table->crosses_link = crosses_link || (at > 0 && table->crosses_link);
}

void wr_table_add_copy(wr_table *table, const weir_copy3d *box, const wr_side *dst,
                       const wr_side *src)
{
    count_box(table, wr_describe_copy(box, dst, src, &table->args.boxes[table->count]),
              wr_crosses_link(dst, src));
}

bool wr_table_takes_fill(const wr_fill *fill)
{
    size_t unit = wr_fill_unit(&fill->box, &fill->dst);

    return unit % fill->pattern.size == 0 &&
           wr_box_bytes(&fill->box) / unit <= wr_threshold.table_fill_elements;
}

void wr_table_add_fill(wr_table *table, const wr_fill *fill)
{
    wr_kernel_box *box = &table->args.boxes[table->count];
    unsigned tiles = wr_describe_fill(&fill->box, &fill->dst, box);
    unsigned long long halves[2];

    wr_pattern_repeat(&fill->pattern, 0, halves, sizeof(halves));
    box->src_pitch = halves[0];
    box->src_slice = halves[1];
    count_box(table, tiles, wr_crosses_link(&fill->dst, &fill->dst));
}

bool wr_table_is_full(const wr_table *table)
{
    return table->count == WR_TABLE_BOXES ||
           (table->count > 0 && table->args.tile_ends[table->count - 1] >= MOST_TILES);
}

weir_status wr_table_launch(wr_target target, wr_table *table)
{
    wr_kernel_table *args = &table->args;

    if (table->count == 0)
        return WEIR_OK;

    unsigned tiles = args->tile_ends[table->count - 1];
    for (unsigned i = table->count; i < WR_TABLE_BOXES; i++)
        args->tile_ends[i] = tiles;
    memset(args->boxes + table->count, 0, (WR_TABLE_BOXES - table->count) * sizeof(wr_kernel_box));
    return wr_launch_builtin(target, WR_BUILTIN_TABLE, tiles, (void *[]){args},
                             table->crosses_link);
}
