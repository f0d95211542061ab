/* Receives each access of a kernel that was compiled to be observed. */
#ifndef WR_HOST_KERNEL_PROBE_H
#define WR_HOST_KERNEL_PROBE_H

#include "host/kernel/run/footprint.h"

enum { WR_PROBE_SITES = 256 };

/* The memory that one instruction touched last, which is nearly always what it touches next. */
typedef struct wr_site {
    uintptr_t begin, length;
    wr_marks marks; /* zero for memory that is not reported */
} wr_site;

typedef struct wr_probe {
    wr_site sites[WR_ABI_ACCESS_KINDS][WR_PROBE_SITES];
    bool sites_used;
    wr_footprint footprint;
} wr_probe;

struct wr_runner;

/* Around a runner's share of a launch. The end adds its footprint to the grid's. */
void wr_probe_begin(struct wr_runner *runner);
void wr_probe_end(struct wr_runner *runner);

/* The `touch` and `touch_word` of wr_abi_services. */
void wr_probe_touch(const volatile void *address, size_t size, unsigned kind, const void *site);
void wr_probe_read1(const void *address, const void *site);
void wr_probe_read2(const void *address, const void *site);
void wr_probe_read4(const void *address, const void *site);
void wr_probe_read8(const void *address, const void *site);
void wr_probe_write1(const void *address, const void *site);
void wr_probe_write2(const void *address, const void *site);
void wr_probe_write4(const void *address, const void *site);
void wr_probe_write8(const void *address, const void *site);

#endif
