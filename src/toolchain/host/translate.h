/* From source to object file. */
#ifndef WR_TOOLCHAIN_HOST_TRANSLATE_H
#define WR_TOOLCHAIN_HOST_TRANSLATE_H

#include "toolchain/host/scratch.h"

/* Makes the file `object` in `scratch`. */
weir_status wr_translate(const wr_compile_job *job, const wr_scratch *scratch, const char *object);

#endif
