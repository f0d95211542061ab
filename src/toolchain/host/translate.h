/* From source to object file. */
#ifndef WR_TOOLCHAIN_HOST_TRANSLATE_H
#define WR_TOOLCHAIN_HOST_TRANSLATE_H

#include "toolchain/job.h"
#include "toolchain/scratch.h"

#define WR_PREPROCESSED "preprocessed.ii"

/* Both need the device library in `scratch`. This one makes that file; `options` may be NULL. */
weir_status wr_preprocess(const wr_compile_job *job, const wr_scratch *scratch,
                          const char *const *options);
/* Makes the file `object` in `scratch`. */
weir_status wr_translate(const wr_compile_job *job, const wr_scratch *scratch, const char *object);

#endif
