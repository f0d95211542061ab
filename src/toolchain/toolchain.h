/* What turns source into code for one kind of processor. It needs no device and no backend. */
#ifndef WR_TOOLCHAIN_TOOLCHAIN_H
#define WR_TOOLCHAIN_TOOLCHAIN_H

#include "common/base/digest.h"
#include "toolchain/job.h"

typedef enum wr_processor {
    WR_TARGET_HOST = 1,
    WR_TARGET_NVIDIA = 2,
    WR_TARGET_AMD = 4
} wr_processor;

typedef struct wr_toolchain {
    const char *backend; /* the one that loads its code */
    wr_processor target;
    /* Adds whatever else the code depends on than the job and the headers that includes.h finds.
     * `reads_more` tells that the job names headers beyond those. It runs on every cache hit. */
    weir_status (*identify)(const wr_compile_job *job, bool reads_more, wr_hasher *hasher);
    /* Optional. The vendor's own header folders, ending with NULL. */
    const char *const *(*system_folders)(void);
    weir_status (*compile)(const wr_compile_job *job, wr_bytes *image);
    /* Checks an image's lengths against `size`, and that it can run on `arch`. */
    weir_status (*check_image)(const void *image, size_t size, const char *arch);
} wr_toolchain;

/* What fails as it stands is compiled again with `as_nvcc` set, which reads it more as nvcc does.
 * If that fails too, the complaint with fewer errors stands. */
typedef weir_status wr_attempt(const wr_toolchain *toolchain, const wr_compile_job *job,
                               wr_bytes *image);
weir_status wr_compile_either_way(wr_attempt *attempt, const wr_toolchain *toolchain,
                                  const wr_compile_job *job, wr_bytes *image);

extern const wr_toolchain wr_cuda_toolchain, wr_hip_toolchain, wr_host_toolchain;

/* Those that were built, ending with NULL. */
extern const wr_toolchain *const wr_toolchains[];

#endif
