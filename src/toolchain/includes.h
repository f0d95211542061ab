/* The files that a compile might read, found without a compiler: NVRTC and hipRTC do not tell.
 *
 * Each name is looked for in every folder, not only up to the first that has it. So the result does
 * not depend on a compiler's search order, and a new file that shadows another changes it. */
#ifndef WR_TOOLCHAIN_INCLUDES_H
#define WR_TOOLCHAIN_INCLUDES_H

#include "common/base/digest.h"
#include "common/kernel_ops.h"

#include <sys/stat.h>

/* The headers that a prelude stands in for, whatever the folders hold. Ends with NULL. */
extern const char *const wr_prelude_headers[];

/* One for each way in which a file was reached. */
typedef struct wr_include {
    char *spelling; /* as in the directive */
    char *path;
    bool system; /* in one of the vendor's folders */
    bool has_byte_order_mark;
    size_t first; /* the index of the earliest entry for this file */
    dev_t device, folder_device;
    ino_t inode, folder_inode;
} wr_include;

typedef struct wr_includes {
    wr_include *entries;
    size_t count, capacity;
    bool opaque;      /* the list may be incomplete, or the output may depend on more */
    wr_digest digest; /* of which files there are, where, and what they hold */
} wr_includes;

/* `system_directories` may be NULL. Free the result whether or not this succeeds. */
weir_status wr_includes_find(const wr_compile_job *job, const char *const *system_directories,
                             wr_includes *includes);
void wr_includes_free(wr_includes *includes);

bool wr_includes_cover(const wr_includes *includes, const struct stat *file);

#endif
