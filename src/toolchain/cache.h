/* Compiling through the disk cache. */
#ifndef WR_TOOLCHAIN_CACHE_H
#define WR_TOOLCHAIN_CACHE_H

#include "common/backend.h"
#include "common/base/digest.h"
#include "common/kernel_ops.h"

/* As the backend's `compile`. Trouble with the cache is never a failure. */
weir_status wr_cache_compile(const wr_backend *backend, const wr_compile_job *job, wr_bytes *image);

/* The code in a stored entry, if that is sound, is for `key`, and is still up to date. */
bool wr_cache_entry_read(const void *data, size_t size, const wr_digest *key, weir_image *code);

#endif
