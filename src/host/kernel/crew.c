#include "host/kernel/crew.h"

#include "common/base/error.h"
#include "common/base/thread.h"

enum { MAX_HELPERS = 1023 };

static struct {
    pthread_mutex_t lock;
    pthread_cond_t posted, left;
    wr_list jobs; /* those that want more helpers */
    bool stopping;
    atomic_uint size;
    unsigned started;
    pthread_t threads[MAX_HELPERS];
} crew = {.lock = PTHREAD_MUTEX_INITIALIZER,
          .posted = PTHREAD_COND_INITIALIZER,
          .left = PTHREAD_COND_INITIALIZER,
          .jobs = {&crew.jobs, &crew.jobs}};

unsigned wr_block_crew_size(void)
{
    unsigned size = atomic_load_explicit(&crew.size, memory_order_relaxed);

    if (size == 0) {
        size = (unsigned)wr_min(wr_cpu_count(), MAX_HELPERS + 1);
        atomic_store_explicit(&crew.size, size, memory_order_relaxed);
    }
    return size;
}

static void *help(void *unused)
{
    pthread_mutex_lock(&crew.lock);
    while (!crew.stopping) {
        if (wr_list_empty(&crew.jobs)) {
            pthread_cond_wait(&crew.posted, &crew.lock);
            continue;
        }
        wr_block_crew_job *job = WR_CONTAINER(crew.jobs.next, wr_block_crew_job, link);
        /* To the back, so that kernels which run at once share the helpers. */
        wr_list_remove(&job->link);
        if (--job->wanted != 0)
            wr_list_append(&crew.jobs, &job->link);
        job->working++;
        pthread_mutex_unlock(&crew.lock);

        job->work(job, true);

        pthread_mutex_lock(&crew.lock);
        wr_list_remove(&job->link);
        if (--job->working == 0)
            pthread_cond_broadcast(&crew.left);
    }
    pthread_mutex_unlock(&crew.lock);
    return unused;
}

/* A helper that cannot be started only costs time. */
static void start_helpers(unsigned count)
{
    wr_error_mute();
    while (crew.started < count &&
           wr_thread_start("weir-kernel", help, NULL, &crew.threads[crew.started]) == WEIR_OK)
        crew.started++;
    wr_error_unmute();
}

void wr_block_crew_run(wr_block_crew_job *job, unsigned helpers)
{
    helpers = (unsigned)wr_min(helpers, wr_block_crew_size() - 1);
    if (helpers == 0) {
        job->work(job, false);
        return;
    }
    job->wanted = helpers;
    job->working = 0;
    pthread_mutex_lock(&crew.lock);
    start_helpers(helpers);
    wr_list_append(&crew.jobs, &job->link);
    pthread_mutex_unlock(&crew.lock);
    for (unsigned i = 0; i < helpers; i++)
        pthread_cond_signal(&crew.posted);

    job->work(job, false);

    pthread_mutex_lock(&crew.lock);
    wr_list_remove(&job->link);
    while (job->working != 0)
        pthread_cond_wait(&crew.left, &crew.lock);
    pthread_mutex_unlock(&crew.lock);
}

void wr_block_crew_stop(void)
{
    pthread_mutex_lock(&crew.lock);
    crew.stopping = true;
    pthread_cond_broadcast(&crew.posted);
    pthread_mutex_unlock(&crew.lock);
    for (; crew.started != 0; crew.started--)
        pthread_join(crew.threads[crew.started - 1], NULL);
    crew.stopping = false;
    atomic_store(&crew.size, 0);
}
