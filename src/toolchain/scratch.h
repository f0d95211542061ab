/* A temporary folder that only the user can enter, and the files in it. */
#ifndef WR_TOOLCHAIN_SCRATCH_H
#define WR_TOOLCHAIN_SCRATCH_H

#include "common/base/bytes.h"

enum { WR_SCRATCH_FOLDER_BYTES = 1024, WR_SCRATCH_NAME_BYTES = 64 };

typedef struct wr_scratch {
    char folder[WR_SCRATCH_FOLDER_BYTES];
} wr_scratch;

typedef struct wr_scratch_path {
    char text[WR_SCRATCH_FOLDER_BYTES + WR_SCRATCH_NAME_BYTES];
} wr_scratch_path;

/* Under TMPDIR, or else the first of the system's usual places that works. */
weir_status wr_scratch_open(wr_scratch *scratch);
/* Removes the folder with all that is in it. */
void wr_scratch_close(const wr_scratch *scratch);

wr_scratch_path wr_scratch_at(const wr_scratch *scratch, const char *name);
/* Adds to the file, which is made, with its folders, if it is missing. */
weir_status wr_scratch_append(const wr_scratch *scratch, const char *name, const void *data,
                              size_t size);
weir_status wr_scratch_print(const wr_scratch *scratch, const char *name, const char *format, ...)
    WR_PRINTF(3, 4);
/* A NUL follows the content. */
weir_status wr_scratch_read(const wr_scratch *scratch, const char *name, wr_bytes *content);

#endif
