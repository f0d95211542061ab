/* The faces and halos of a cube in the copy benchmarks' buffers, and the kernel that a program
 * would write for them itself. */
#ifndef WEIR_BENCH_HALO_H
#define WEIR_BENCH_HALO_H

#include "bench/copy_case.h"

enum { HALO_BOXES = 26 };

/* `edge` elements, with `halo` more on every side. */
struct cube {
    size_t edge, halo, element;
};

/* Packs the elements from `first`, `size` in each direction, to `offset` in memory of kind `to`. */
weir_copy3d halo_pack(struct cube cube, const size_t first[3], const size_t size[3], weir_memory to,
                      size_t offset);
weir_copy3d halo_x_face(struct cube cube, weir_memory to);
/* The copy the other way, for a box that packs into memory of kind `packed`. */
weir_copy3d halo_reversed(weir_copy3d box, weir_memory packed);
void halo_list(struct cube cube, weir_memory packed, bool unpacks, weir_copy3d boxes[HALO_BOXES]);

/* Prepares one launch for such a list of boxes of doubles, which halo_launch_by_hand enqueues. */
void halo_plan_by_hand(const weir_copy3d boxes[HALO_BOXES]);
void halo_launch_by_hand(void);

#endif
