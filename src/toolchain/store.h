/* The cache's folder: files named by a key, private to the user, and bounded in size. Processes on
 * many nodes may share it. Any failure here only means that something is not cached. */
#ifndef WR_TOOLCHAIN_STORE_H
#define WR_TOOLCHAIN_STORE_H

#include "common/base/bytes.h"
#include "common/base/digest.h"

/* Reads WEIR_CACHE_SIZE. */
weir_status wr_store_configure(void);

/* An open folder that only this user can enter, or -1 if there is to be no cache. */
int wr_store_open(void);

bool wr_store_get(int store, const wr_digest *key, wr_bytes *content);
/* Also removes the least recently used files if the folder has grown too large. */
void wr_store_put(int store, const wr_digest *key, const wr_bytes *content);

/* Lets one of the processes that want a key make it. That one gets a claim, to be released; the
 * others wait for it, though not for ever, and get -1. The cache is sound without this. */
int wr_store_claim(int store, const wr_digest *key);
void wr_store_release(int store, const wr_digest *key, int claim);

#endif
