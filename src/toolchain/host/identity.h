/* What the host's compiler adds to a key of the cache. */
#ifndef WR_TOOLCHAIN_HOST_IDENTITY_H
#define WR_TOOLCHAIN_HOST_IDENTITY_H

#include "toolchain/toolchain.h"

weir_status wr_host_identify(const wr_compile_job *job, bool reads_more, wr_hasher *hasher);

#endif
