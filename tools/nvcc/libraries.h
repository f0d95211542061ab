/* The vendors' libraries that weir-nvcc lacks. Each gets one error, at the line that includes it.
 */
#ifndef WEIR_NVCC_LIBRARIES_H
#define WEIR_NVCC_LIBRARIES_H

#include "toolchain/host/tokens.h"

/* Where the library is installed, and so the preprocessor has read it. */
weir_status nv_refuse_libraries(const wr_tokens *tokens);
/* Where it is not: rewords the preprocessor's failure, and returns `status`. */
weir_status nv_explain_missing_library(weir_status status);

#endif
