/* What weir keeps for each thread. error.c defines it. */
#ifndef WR_BASE_SELF_H
#define WR_BASE_SELF_H

#include "common/base/macros.h"

/* Kept small: it takes static TLS, of which a library opened by dlopen gets little. */
typedef struct wr_thread {
    const char *call; /* the public function in progress */
    void *call_site;  /* the address that it returns to */
    /* From weir_call_begin, while something watches; otherwise NULL. */
    const char *outer_call;
    const void *outer_site;
    struct wr_stack *replayed_stack; /* set while a recorded call is shown to the watcher again */
    unsigned outer_depth;
    uint64_t id; /* never reused; 0 until wr_thread_id() */
    struct wr_failure *failure;
    uint8_t muted;
    bool in_callback;
    bool in_deferred;
    bool failure_is_final; /* see wr_final */
    bool failure_lost;     /* there was no memory for the latest message */
} wr_thread;

/* The fast model puts all of the library's TLS there, so it cannot serve beside a static library
 * that has much. */
#ifdef WEIR_LARGE_TLS
#define WR_THREAD_LOCAL _Thread_local
#else
#define WR_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#endif

extern WR_THREAD_LOCAL wr_thread wr_self;

/* The call that findings and the timeline show. A deferred function's calls are its own. */
static inline const char *wr_shown_call(void)
{
    return wr_self.outer_call != NULL && !wr_self.in_deferred ? wr_self.outer_call : wr_self.call;
}

static inline const void *wr_shown_call_site(void)
{
    return wr_self.outer_site != NULL && !wr_self.in_deferred ? wr_self.outer_site
                                                              : wr_self.call_site;
}

#endif
