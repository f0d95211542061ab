/* Turns the arguments of weir_module_compile into the one form that every compiler is given. */
#ifndef WR_TOOLCHAIN_JOB_H
#define WR_TOOLCHAIN_JOB_H

#include "common/base/bytes.h"
#include "toolchain/words.h"

#define WR_BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct wr_compile_job {
    /* The user's source, tidied. Before it stand -D and -U as directives, which keeps a macro such
     * as -DT=float out of the prelude, and a #line directive with `name`. */
    const char *source;
    const char *name;
    const char *directory; /* of `name`, or ".": where the source's quoted includes start */
    const char *arch;
    wr_words folders; /* of -I */
    wr_words options; /* for the compiler itself; the last is -std= */
    bool fast_math;
    bool default_device;
    bool as_nvcc; /* see wr_compile_either_way */
    bool relocatable;
    bool observed; /* a launch may come with an observer */
    /* If set, a compiler that can tell reports each file that it read. */
    weir_status (*depends_on)(void *context, const char *path);
    /* If set, it receives the log of a compile that succeeded with warnings. */
    void (*warned)(void *context, const char *log);
    /* For the host alone, and optional: steps that may change the preprocessed text and the object
     * file, and more options for the module's link, ending with NULL. */
    weir_status (*prepare)(void *context, wr_bytes *text);
    weir_status (*amend)(const char *object_path);
    const char *const *link_options;
    void *context;
} wr_compile_job;

/* The job holds its own copies, until wr_job_free. The caller then sets `arch`. */
weir_status wr_job_make(const char *source, const char *name, const char *const *options,
                        wr_compile_job *job);
void wr_job_free(wr_compile_job *job);

/* Ends every line in LF, and drops a byte-order mark. */
void wr_source_tidy(char *text);

#endif
