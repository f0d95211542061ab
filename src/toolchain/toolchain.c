#include "toolchain/toolchain.h"

const wr_toolchain *const wr_toolchains[] = {
#ifdef WEIR_WITH_CUDA
    &wr_cuda_toolchain,
#endif
#ifdef WEIR_WITH_HIP
    &wr_hip_toolchain,
#endif
#ifdef WEIR_WITH_HOST
    &wr_host_toolchain,
#endif
    NULL};
