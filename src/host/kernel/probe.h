/* Receives each access of a kernel that was compiled to be observed. */
#ifndef WR_HOST_KERNEL_PROBE_H
#define WR_HOST_KERNEL_PROBE_H

#include "host/kernel/access_map.h"

typedef struct wr_probe {
    wr_abi_site sites[WR_ABI_ACCESS_KINDS * WR_ABI_SITES];
    uint16_t used[WR_ABI_ACCESS_KINDS * WR_ABI_SITES]; /* the sites that are not zero */
    size_t used_count;
    wr_footprint footprint;
} wr_probe;

struct wr_runner;

/* Around a runner's share of a launch. The end adds its footprint to the grid's. */
void wr_probe_begin(struct wr_runner *runner);
void wr_probe_end(struct wr_runner *runner);

/* The `touch` and `sites_offset` of wr_abi_services. */
void wr_probe_touch(const volatile void *ptr, size_t size, unsigned kind, const void *code);
ptrdiff_t wr_probe_sites_offset(void);

#endif
