/* The parameters of all the kernels in an image. They are read once, so that the time of a look-up
 * does not grow with the module. */
#ifndef WR_TOOLCHAIN_SIGNATURES_H
#define WR_TOOLCHAIN_SIGNATURES_H

#include "common/kernel_ops.h"

/* `list` starts empty, and points into `image`. Free it after a failure too. */
weir_status wr_signatures_read(wr_signature_reader *read, weir_image image, wr_signatures *list);
void wr_signatures_free(wr_signatures *list);

const wr_signature *wr_signatures_find(const wr_signatures *list, const char *symbol);
/* Adds the kernel's parameters to `copy`. WEIR_ERR_UNSUPPORTED if the list lacks it. */
weir_status wr_signatures_copy(const wr_signatures *list, const char *symbol, wr_parameters *copy);

/* For readers: adds a kernel, whose parameters then go into `*parameters`. */
weir_status wr_signatures_add(wr_signatures *list, const char *symbol, size_t length,
                              wr_parameters **parameters);

#endif
