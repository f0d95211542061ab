/* Compiling through the disk cache. */
#ifndef WR_TOOLCHAIN_CACHE_H
#define WR_TOOLCHAIN_CACHE_H

#include "toolchain/toolchain.h"

/* As the toolchain's `compile`. Trouble with the cache is never a failure. */
weir_status wr_cache_compile(const wr_toolchain *toolchain, const wr_compile_job *job,
                             wr_bytes *image);

/* The code in a stored entry, if that is sound and is for `key`. */
bool wr_cache_entry_read(const void *data, size_t size, const wr_digest *key, weir_image *code);

#endif
