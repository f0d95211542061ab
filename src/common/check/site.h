/* Names for return addresses: file and line where libdw and debug information are at hand, and
 * otherwise module and offset. One thread at a time. */
#ifndef WR_CHECK_SITE_H
#define WR_CHECK_SITE_H

#include "common/base/text_buffer.h"

void wr_site_describe(void *site, wr_text_buffer *text);
/* Equal for the copies that a compiler made of one call in the source. */
uint64_t wr_site_identity(void *site);
/* Closes the debug information, which would miss libraries that are loaded later. */
void wr_sites_release(void);

#endif
