/* The files that a compile might read, found without a compiler: NVRTC and hipRTC do not tell.
 *
 * Each name is looked for in every folder, not only up to the first that has it. So the result does
 * not depend on a compiler's search order, and a new file that shadows another changes it. */
#ifndef WR_TOOLCHAIN_INCLUDES_H
#define WR_TOOLCHAIN_INCLUDES_H

#include "common/base/array.h"
#include "toolchain/toolchain.h"

#include <sys/stat.h>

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
    WR_ARRAY(wr_include) entries;
    bool reads_more;  /* a name may lead to one of the compiler's own folders */
    bool opaque;      /* the list may be incomplete, or the output may depend on more */
    wr_digest digest; /* of which files there are, where, and what they hold */
} wr_includes;

/* With no `toolchain`, it finds the user's files alone. Free the result whether or not this
 * succeeds. */
weir_status wr_includes_find(const wr_compile_job *job, const wr_toolchain *toolchain,
                             wr_includes *includes);
void wr_includes_free(wr_includes *includes);

bool wr_includes_cover(const wr_includes *includes, const struct stat *file);

#endif
