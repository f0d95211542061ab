/* Finds, by names alone, the device code in which it matters where a warp's lanes are. A name that
 * is taken for more than it is only costs time. */
#ifndef WR_TOOLCHAIN_HOST_REACH_H
#define WR_TOOLCHAIN_HOST_REACH_H

#include "common/base/array.h"
#include "toolchain/host/statement.h"

/* What a token is. */
enum {
    WR_NAMES_VOLATILE = 1, /* memory that other threads see */
    WR_POLLS = 2,          /* a function that can see what another thread writes meanwhile */
    WR_MEETS = 4,          /* a function in which lanes wait for each other, or a polling loop */
    WR_EXCHANGES = 8       /* one that reaches a warp function */
};

typedef struct wr_device_function {
    size_t name;
    wr_token_span all, body; /* the body has its braces */
    unsigned traits;
} wr_device_function;

typedef struct wr_reach {
    uint8_t *traits; /* for each token */
    WR_ARRAY(wr_device_function) functions;
} wr_reach;

/* Start from zero, and free it even after a failure. */
weir_status wr_reach_find(const wr_tokens *tokens, bool default_device, wr_reach *reach);
void wr_reach_free(wr_reach *reach);

/* Whether the code after the prelude may depend on the size of a warp. */
bool wr_names_warps(const wr_tokens *tokens);

/* Those of any token in the span. */
unsigned wr_reach_traits(const wr_reach *reach, wr_token_span span);

#endif
