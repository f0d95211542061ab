/* Device code: an image of the host backend's, with a copy for the checker, and the assembly that
 * puts it in an object file. */
#ifndef WEIR_NVCC_DEVICE_H
#define WEIR_NVCC_DEVICE_H

#include "toolchain/job.h"
#include "toolchain/scratch.h"

/* The file in the scratch folder that both functions make. It defines or carries __weir_unit. */
#define NV_DEVICE_ASSEMBLY "device.s"

/* `unit` is as in nv_split, and makes the code relocatable. */
weir_status nv_device_compile(const wr_compile_job *job, const char *unit,
                              const wr_scratch *scratch);
/* Links the relocatable code in the objects and archives at `paths`. If there is none, `*found` is
 * false and the assembly is empty. */
weir_status nv_device_link(const wr_words *paths, const wr_scratch *scratch, bool *found);

#endif
