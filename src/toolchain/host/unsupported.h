/* Finds what the host cannot run, for a clearer message than the compiler's. */
#ifndef WR_TOOLCHAIN_HOST_UNSUPPORTED_H
#define WR_TOOLCHAIN_HOST_UNSUPPORTED_H

#include "toolchain/host/tokens.h"

/* WEIR_ERR_COMPILE, with the file and line of the first use. */
weir_status wr_refuse_unsupported(const wr_tokens *tokens);
/* Always WEIR_ERR_COMPILE, with `problem` at the place of a token. */
weir_status wr_refuse_token(const wr_tokens *tokens, size_t index, const char *problem);

#endif
