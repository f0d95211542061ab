#include "common/check/private.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void wr_check_lock(void)
{
    pthread_mutex_lock(&lock);
}

void wr_check_unlock(void)
{
    wr_history_prune();

    wr_finding *found = wr_findings_take();
    pthread_mutex_unlock(&lock);
    if (found != NULL)
        wr_findings_publish(found);
}
