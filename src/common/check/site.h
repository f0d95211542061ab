/* Names for return addresses: file and line where libdw and debug information are at hand, and
 * otherwise module and offset. One thread at a time. */
#ifndef WR_CHECK_SITE_H
#define WR_CHECK_SITE_H

#include "common/base/text_buffer.h"
#include "common/observer.h"

enum { WR_MOST_POSITIONS = 8 };

/* The texts last until wr_sites_release. */
typedef struct wr_position {
    const char *address;
    const char *file, *function; /* NULL if unknown */
    int line, column;
} wr_position;

/* A call stack in the source, innermost first. */
typedef struct wr_positions {
    wr_position at[WR_MOST_POSITIONS];
    size_t count;
} wr_positions;

/* Adds the position of a site, and of each call that was inlined around it, while there is room.
 * `code` is a kernel's, or NULL for the program's own. Returns whether its caller is worth showing.
 */
bool wr_positions_add(wr_positions *positions, const void *site, wr_kernel_code *code);
void wr_position_describe(const wr_position *position, wr_text_buffer *text);
/* Equal for the copies that a compiler made of one line. */
uint64_t wr_position_identity(const wr_position *position);
/* Closes the debug information, which would miss libraries that are loaded later. */
void wr_sites_release(void);

#endif
