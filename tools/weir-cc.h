/* weir-cc compiles kernels ahead of time. Failures are described with wr_fail, as in the library.
 */
#ifndef WEIR_CC_H
#define WEIR_CC_H

#include "common/base/error.h"
#include "common/base/file.h"
#include "toolchain/includes.h"

/* The strings are those of argv. Each list ends with NULL. */
typedef struct cc_command {
    const char *input, *output, *backend, *array_name;
    const char *rule_file, *rule_target;
    const char **archs, **options;
    bool relocatable, writes_rule, lists, asks_help, asks_version;
} cc_command;

/* weir-cc-command.c. Free the command whether or not it was understood. */
weir_status cc_command_parse(int argc, char **argv, cc_command *command);
void cc_command_free(cc_command *command);
void cc_print_help(void);

/* weir-cc-files.c. The path "-" is the standard input or output. */
weir_status cc_read(const char *path, size_t limit, wr_bytes *content);
/* Makes UTF-8 of what was read, or refuses it. The caller frees it either way. */
weir_status cc_decode_source(const char *path, wr_bytes *source);
/* Both of those. */
weir_status cc_read_source(const char *path, wr_bytes *source);
weir_status cc_write(const char *path, const void *data, size_t size);
weir_status cc_write_array(const char *path, const char *name, const wr_bytes *image);

/* Writes a make rule. `files` are paths that each end in a NUL, the source first. */
weir_status cc_write_rule(const char *path, const char *target, const wr_memfile *files,
                          bool always_stale);

/* weir-cc-vendor.c. As the toolchain's `compile`, and then with nvcc or hipcc if that fails. */
weir_status cc_compile(const wr_toolchain *toolchain, const wr_compile_job *job, wr_bytes *image);

/* weir-cc-list.c. Prints the kernels and variables of an image, sorted. */
weir_status cc_list(const wr_bytes *image);

#endif
