/* Turns preprocessed CUDA or HIP into C++, by replacing the markers that the prelude's __global__,
 * __device__, __shared__ and __launch_bounds__ leave. No line moves, so the compiler's messages
 * stay true. */
#ifndef WR_TOOLCHAIN_HOST_REWRITE_H
#define WR_TOOLCHAIN_HOST_REWRITE_H

#include "common/base/bytes.h"
#include "toolchain/host/tokens.h"

/* `attribute` goes on the definition of each kernel, and `flags` in its wr_abi_kernel. A NUL
 * follows the output. What the host cannot run is WEIR_ERR_COMPILE, with its file and line. */
weir_status wr_rewrite(const wr_tokens *tokens, const char *attribute, unsigned flags,
                       wr_bytes *output);

#endif
