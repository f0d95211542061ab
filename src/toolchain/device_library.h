/* The headers of src/device_library, which libweir carries and writes out for each compile. */
#ifndef WR_TOOLCHAIN_DEVICE_LIBRARY_H
#define WR_TOOLCHAIN_DEVICE_LIBRARY_H

#include "toolchain/scratch.h"
#include "toolchain/toolchain.h"

/* In a scratch folder: what stands in for the usual headers, and the tree itself. */
#define WR_DEVICE_HEADERS "include"
#define WR_DEVICE_LIBRARY WR_DEVICE_HEADERS "/weir-device"

/* The compilers that read it. A run-time one, and the host's, goes by its wr_processor. */
enum { WR_READER_NVCC = 2 * WR_TARGET_AMD, WR_READER_HIPCC = 2 * WR_READER_NVCC };

extern const char wr_device_library_digest[];

/* Whether it stands in for <header> on one of `targets`. */
bool wr_device_library_has(const char *header, unsigned targets);
weir_status wr_device_library_write(const wr_scratch *scratch, unsigned reader);
/* For a GPU: the job's source, with the prelude before it. */
weir_status wr_device_library_frame(const wr_compile_job *job, const wr_toolchain *toolchain,
                                    unsigned reader, wr_bytes *source);
/* Adds the -I options of the job and of the library, in the order of the search. */
void wr_device_library_add_folders(const wr_scratch *scratch, const wr_compile_job *job,
                                   wr_words *options);

#endif
