#include "common/base/thread.h"
#include "common/check/private.h"

enum { BRIEF_ROUNDS = 50 };

_Atomic(uint64_t) wr_check_changes;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* A stream's thread takes it briefly for each host kernel, and to sleep for that costs far more. */
static void acquire(void)
{
    for (unsigned round = 0; round < BRIEF_ROUNDS; wr_backoff(&round))
        if (pthread_mutex_trylock(&lock) == 0)
            return;
    pthread_mutex_lock(&lock);
}

void wr_check_lock(void)
{
    acquire();
    atomic_store_explicit(&wr_check_changes, wr_check_changes + 1, memory_order_relaxed);
}

wr_stack *wr_check_call_stack(void)
{
    return wr_self.replayed_stack != NULL ? wr_self.replayed_stack
                                          : wr_stack_from(wr_shown_call_site());
}

void wr_check_lock_for_call(void)
{
    wr_stack *stack = wr_check_call_stack();

    wr_check_lock();
    wr_current_caller = (wr_caller){wr_shown_call(), stack};
}

void wr_check_lock_for_host_code(const void *site)
{
    wr_stack *stack = wr_stack_from(site);

    acquire();
    wr_current_caller = (wr_caller){"the program", stack};
}

void wr_check_unlock(void)
{
    wr_history_prune();

    wr_finding *found = wr_findings_take();
    pthread_mutex_unlock(&lock);
    if (found != NULL)
        wr_findings_publish(found);
}
