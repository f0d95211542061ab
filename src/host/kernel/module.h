/* A loaded image: a private copy of its shared library, with its own variables. */
#ifndef WR_HOST_KERNEL_MODULE_H
#define WR_HOST_KERNEL_MODULE_H

#include "common/observer.h"
#include "host/kernel/symbols.h"
#include "toolchain/host/profile.h"

#include <stdatomic.h>

typedef struct wr_host_function {
    const struct wr_host_module *module;
    wr_abi_kernel kernel;
    unsigned warp_size;
    /* These are set when the kernel is first looked up. */
    _Atomic(const char *) name;
    atomic_size_t shared_bytes;
    atomic_uint launch_bound; /* 0 if there is none */
} wr_host_function;

typedef struct wr_host_module {
    wr_host_image image;
    void *library;
    uintptr_t base; /* added to the addresses in the image */
    wr_abi_module abi;
    wr_host_symbols symbols;
    wr_kernel_code *code; /* NULL unless it was built for the checker */
    /* Shared memory is thread-local storage. This is its size, and where threadIdx is in it. */
    size_t local_size, local_offset;
    size_t function_count;
    wr_host_function functions[]; /* in order of address */
} wr_host_module;

typedef enum wr_module_part {
    WR_MODULE_NOTHING,
    WR_MODULE_CONSTANTS,
    WR_MODULE_VARIABLE
} wr_module_part;

/* `data` must outlive the module. With no `profile`, it can be read but not run. */
weir_status wr_host_module_load(const void *data, size_t size, const wr_abi_services *services,
                                const wr_host_profile *profile, wr_host_module **module);
void wr_host_module_unload(wr_host_module *module);

weir_status wr_host_module_function(wr_host_module *module, const char *name,
                                    wr_host_function **function);
weir_status wr_host_module_variable(const wr_host_module *module, const char *name, void **ptr,
                                    size_t *size);
/* Fills one thread's copy of all shared memory with the pattern of new memory. */
void wr_host_module_poison_shared(const wr_host_module *module, uintptr_t thread_locals);
/* The part of the module that holds all of a range, and that part's bounds. */
wr_module_part wr_host_module_part(const wr_host_module *module, uintptr_t address, size_t size,
                                   uintptr_t *begin, uintptr_t *end);

#endif
