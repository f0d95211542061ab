/* Copies and fills that do not depend on each other, gathered as the arguments of one launch. */
#ifndef WR_COPY_TABLE_H
#define WR_COPY_TABLE_H

#include "common/copy/launch.h"

/* Empty while `count` is 0. */
typedef struct wr_table {
    unsigned count;
    bool crosses_link;
    wr_kernel_table args;
} wr_table;

/* Each takes a folded box of at most WR_KERNEL_MAX_BYTES, and a table that is not full. */
void wr_table_add_copy(wr_table *table, const weir_copy3d *box, const wr_side *dst,
                       const wr_side *src);
/* For a fill that wr_table_takes_fill accepts. */
void wr_table_add_fill(wr_table *table, const wr_fill *fill);
bool wr_table_takes_fill(const wr_fill *fill);
bool wr_table_is_full(const wr_table *table);

/* Leaves the table as it is, so that it can be launched again. */
weir_status wr_table_launch(wr_target target, wr_table *table);

#endif
