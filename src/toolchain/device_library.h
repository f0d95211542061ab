/* The headers of src/device_library, which libweir carries and writes out for each compile. */
#ifndef WR_TOOLCHAIN_DEVICE_LIBRARY_H
#define WR_TOOLCHAIN_DEVICE_LIBRARY_H

#include "toolchain/scratch.h"
#include "toolchain/toolchain.h"

/* In a scratch folder: what stands in for the usual headers, and the tree itself. */
#define WR_DEVICE_HEADERS "include"
#define WR_DEVICE_LIBRARY WR_DEVICE_HEADERS "/weir-device"

extern const char wr_device_library_digest[];

/* Whether it stands in for <header> on one of `targets`. */
bool wr_device_library_has(const char *header, unsigned targets);
weir_status wr_device_library_write(const wr_scratch *scratch, wr_processor target);
/* Adds the -I options of the job and of the library, in the order of the search. */
void wr_device_library_add_folders(const wr_scratch *scratch, const wr_compile_job *job,
                                   wr_words *options);

#endif
