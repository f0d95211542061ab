/* Environment variables. Blanks around a value, and the case of words, do not matter, and an empty
 * variable is unset. `*value` holds the default on entry and is kept if the variable is unset. A
 * bad value is WEIR_ERR_INVALID_VALUE, with a message that names the variable. */
#ifndef WR_BASE_ENV_H
#define WR_BASE_ENV_H

#include "common/base/macros.h"

weir_status wr_env_switch(const char *name, bool *value);
/* The index of the value in `words`, which ends with NULL. The words "on" and "off" also stand for
 * their other spellings. */
weir_status wr_env_word(const char *name, const char *const *words, int *value);
weir_status wr_env_number(const char *name, uint64_t least, uint64_t most, uint64_t *value);
/* A positive number of bytes, with K, M, G or T (also KB, KiB and so on) for powers of 1024. */
weir_status wr_env_bytes(const char *name, size_t *value);

/* A path or other free text, exactly as set; NULL if unset or blank. */
const char *wr_env_text(const char *name);
/* Whether the variable is set to a spelling of "on", or of "off". */
bool wr_env_is_on(const char *name);
bool wr_env_is_off(const char *name);

#endif
