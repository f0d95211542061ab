#include "common/base/thread.h"
#include "common/check/private.h"

_Atomic(uint64_t) wr_check_changes;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void wr_check_lock(void)
{
    pthread_mutex_lock(&lock);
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

    pthread_mutex_lock(&lock);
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
