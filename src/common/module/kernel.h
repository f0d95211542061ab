/* A kernel, with all that a launch checks kept at hand. Its module makes it and ends it. */
#ifndef WR_MODULE_KERNEL_H
#define WR_MODULE_KERNEL_H

#include "common/base/handle.h"
#include "common/module/program.h"

enum { WR_KERNEL_ATTRS = WEIR_KERNEL_REGISTERS + 1 };

typedef struct wr_kernel {
    wr_slot slot;
    char *name;
    wr_device *device;
    void *function;
    int64_t attrs[WR_KERNEL_ATTRS]; /* by weir_kernel_attr */
    size_t max_dynamic_shared;
    atomic_size_t ready_shared; /* the dynamic shared memory that needs no further opt-in */
    wr_parameters parameters;   /* empty unless `parameters_known` */
    size_t argument_bytes;      /* the end of the last parameter */
    bool parameters_known;      /* false only for some compressed images of the vendors' tools */
} wr_kernel;

extern wr_handles wr_kernel_handles;

weir_status wr_kernel_create(wr_program *program, const char *name, wr_kernel **kernel);
weir_kernel wr_kernel_handle(wr_kernel *kernel);
void wr_kernel_destroy(wr_kernel *kernel);

weir_status wr_kernel_need_parameters(const wr_kernel *kernel);
/* A block that could not be launched gives 0; the vendors differ on that. */
weir_status wr_kernel_occupancy(wr_kernel *kernel, unsigned threads, size_t shared_bytes,
                                int *blocks);

WR_COLD weir_status wr_kernel_opt_in(wr_kernel *kernel);

static inline weir_status wr_kernel_find(weir_kernel handle, wr_kernel **kernel)
{
    *kernel = wr_handles_find(&wr_kernel_handles, handle);
    return WR_LIKELY(*kernel != NULL) ? WEIR_OK : wr_handles_refuse(&wr_kernel_handles, handle);
}

/* `bytes` is at most max_dynamic_shared. */
static inline weir_status wr_kernel_allow_shared(wr_kernel *kernel, size_t bytes)
{
    if (WR_LIKELY(bytes <= atomic_load_explicit(&kernel->ready_shared, memory_order_acquire)))
        return WEIR_OK;
    return wr_kernel_opt_in(kernel);
}

#endif
