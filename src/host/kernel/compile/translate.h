/* From source to object file. */
#ifndef WR_HOST_KERNEL_TRANSLATE_H
#define WR_HOST_KERNEL_TRANSLATE_H

#include "host/kernel/scratch.h"

/* Makes the file `object` in `scratch`. */
weir_status wr_translate(const wr_compile_job *job, const wr_scratch *scratch, const char *object);

#endif
