/* Drives a vendor's run-time compiler. NVRTC and hipRTC have the same calls under two prefixes,
 * with the same result codes, so their handles and enums are plain pointers and ints here. */
#ifndef WR_TOOLCHAIN_RTC_H
#define WR_TOOLCHAIN_RTC_H

#include "common/kernel_ops.h"

#include <stdio.h>

/* A pair such as GetProgramLogSize and GetProgramLog. */
typedef struct wr_rtc_output {
    int (*size)(void *program, size_t *size);
    int (*copy)(void *program, char *bytes);
} wr_rtc_output;

typedef struct wr_rtc {
    const char *title; /* "NVRTC" */
    int (*create)(void **program, const char *source, const char *name, int header_count,
                  const char *const *headers, const char *const *header_names);
    int (*compile)(void *program, int option_count, const char *const *options);
    int (*destroy)(void **program);
    const char *(*error_text)(int result);
    wr_rtc_output log;
} wr_rtc;

/* Fills the calls of `rtc` from the symbols that start with `prefix`. */
weir_status wr_rtc_bind(void *library, const char *prefix, wr_rtc *rtc);
/* Finds <prefix>Get<what>Size and <prefix>Get<what>. False if the library lacks them. */
bool wr_rtc_bind_output(void *library, const char *prefix, const char *what, wr_rtc_output *output);

/* What a vendor adds to a job. */
typedef struct wr_rtc_plan {
    const char *program_name;
    const char *prelude;           /* follows the standard one */
    const char *before, *after;    /* lines around the user's source; may be NULL */
    const char *const *flags;      /* before the user's options; ends with NULL */
    const char *const *late_flags; /* after them; may be NULL */
    const char *const *ignored;    /* options of the user's to leave out; may be NULL */
    bool rejects_byte_order_marks; /* in the headers that it reads */
    bool lacks_math_constants;     /* CUDA's <math_constants.h> */
    const wr_rtc_output *code;
} wr_rtc_plan;

weir_status wr_rtc_compile(const wr_rtc *rtc, const wr_rtc_plan *plan, const wr_compile_job *job,
                           wr_bytes *image);

/* Prints a digest of the text that every program starts with, for `identify`. */
void wr_rtc_describe_prelude(FILE *out, const char *prelude);

#endif
