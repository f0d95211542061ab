/* Drives a vendor's run-time compiler. NVRTC and hipRTC have the same calls under two prefixes,
 * with the same result codes, so their handles and enums are plain pointers and ints here. */
#ifndef WR_TOOLCHAIN_RTC_H
#define WR_TOOLCHAIN_RTC_H

#include "toolchain/toolchain.h"

#include <pthread.h>

typedef struct wr_rtc {
    const char *title, *prefix; /* "NVRTC", "nvrtc" */
    wr_processor target;
    /* Sets `library`, and adds what tells this build of the compiler from any other. */
    weir_status (*open)(wr_hasher *identity);

    /* The rest is constant once wr_rtc_open has succeeded. */
    pthread_mutex_t opening;
    bool is_open;
    void *library;
    wr_digest identity;
    int (*create)(void **program, const char *source, const char *name, int header_count,
                  const char *const *headers, const char *const *header_names);
    int (*compile)(void *program, int option_count, const char *const *options);
    int (*destroy)(void **program);
    const char *(*error_text)(int result);
} wr_rtc;

weir_status wr_rtc_open(wr_rtc *rtc);
/* Finds the function of this name after the prefix. */
bool wr_rtc_find(const wr_rtc *rtc, const char *name, void *function_pointer);

/* What a vendor adds to a job. */
typedef struct wr_rtc_plan {
    const wr_toolchain *toolchain;
    const char *program_name;
    wr_words options;
    const char *const *system_folders; /* may be NULL */
    const char *output;                /* "PTX" for what GetPTX gives */
} wr_rtc_plan;

/* Frees the plan's options. */
weir_status wr_rtc_compile(const wr_rtc *rtc, wr_rtc_plan *plan, const wr_compile_job *job,
                           wr_bytes *image);

#endif
