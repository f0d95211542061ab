/* From object files to a program, a shared library, an archive or the object of a device link. */
#ifndef WEIR_NVCC_LINK_H
#define WEIR_NVCC_LINK_H

#include "options.h"
#include "toolchain/scratch.h"

/* `inputs` are those of the options, with an object in the place of each source. */
weir_status nv_link(const nv_options *options, const wr_words *inputs, const char *output,
                    const wr_scratch *scratch);

#endif
