/* Splits a preprocessed CUDA or HIP file, as nvcc does. For the host it gives plain C++, in which a
 * kernel is a stub that calls the runtime layer. For the device it gives source that the host
 * backend's own rewriter takes, and whose host code the linker drops. */
#ifndef WEIR_NVCC_SPLIT_H
#define WEIR_NVCC_SPLIT_H

#include "source.h"

typedef struct nv_split {
    bool for_device;
    /* Set for relocatable code: a word that tells this file's private names from another's. */
    const char *unit;
    bool has_device_code; /* a result */
} nv_split;

weir_status nv_split_source(const wr_tokens *tokens, nv_split *split, wr_bytes *output);

#endif
