/* From one source file to an object file. */
#ifndef WEIR_NVCC_COMPILE_H
#define WEIR_NVCC_COMPILE_H

#include "options.h"

typedef struct nv_file {
    const char *source;
    const char *output;    /* NULL for the standard output */
    const char *rule_file; /* NULL for no rule, or "-" */
    const char *rule_target;
} nv_file;

/* For the goals NV_PREPROCESSED and NV_RULES it makes those instead. */
weir_status nv_compile(const nv_options *options, const nv_file *file);

#endif
