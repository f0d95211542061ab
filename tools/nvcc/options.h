/* The command line of weir-nvcc, which is nvcc's or hipcc's. */
#ifndef WEIR_NVCC_OPTIONS_H
#define WEIR_NVCC_OPTIONS_H

#include "toolchain/words.h"

#include <limits.h>

typedef enum nv_goal {
    NV_PROGRAM,
    NV_OBJECTS,
    NV_PREPROCESSED,
    NV_RULES,
    NV_DEVICE_LINK,
    NV_ARCHIVE,
    NV_HELP,
    NV_VERSION
} nv_goal;

typedef enum nv_language { NV_NO_SOURCE, NV_C, NV_CXX, NV_CUDA, NV_HIP } nv_language;

typedef struct nv_options {
    wr_words arguments; /* with the files of options read in; the strings below point into it */
    nv_goal goal;
    nv_language language; /* of -x */
    const char *output, *output_folder, *rule_file, *rule_target;
    wr_words inputs; /* files, and the linker's options, in their order */
    wr_words common; /* for both passes */
    wr_words forced; /* the files of -include */
    wr_words host;   /* for the host's compiler, and for the link */
    unsigned arch;   /* the value of __CUDA_ARCH__, or 0 */
    bool is_hipcc, relocatable, writes_rules, checks_host, fast_math, debugs, debugs_device,
        verbose;
    char toolkit[PATH_MAX]; /* the folder that is laid out as the vendors' are */
} nv_options;

/* Free the options whether or not they were understood. */
weir_status nv_options_parse(char **argv, nv_options *options);
void nv_options_free(nv_options *options);
nv_language nv_language_of(const nv_options *options, const char *input);

#endif
