/* The threads that run streams. One is started whenever a stream is ready and none is idle, so a
 * stream that a callback holds delays no other. A stream that waits for another needs no thread. */
#include "common/base/error.h"
#include "host/queue_private.h"

enum { MAX_WORKERS = 256, LINGER_NS = 8000 };

static struct {
    pthread_mutex_t lock;
    pthread_cond_t work;
    wr_host_stream *first_ready, *last_ready;
    void (*run)(wr_host_stream *stream);
    unsigned count, idle;
    bool has_spare_cpu, lingering, stopping;
} workers = {.lock = PTHREAD_MUTEX_INITIALIZER, .work = PTHREAD_COND_INITIALIZER};

static void work(void);

static void find_a_worker(void)
{
    if (workers.lingering)
        return;
    if (workers.idle > 0) {
        pthread_cond_signal(&workers.work);
    } else if (workers.count < MAX_WORKERS) {
        wr_error_mute(); /* the stream then waits for a thread that exists */
        bool started = wr_thread_spawn("weir-stream", work) == WEIR_OK;
        wr_error_unmute();
        /* It counts as idle from its start, so that a burst of streams starts one at a time. */
        workers.count += started;
        workers.idle += started;
    }
}

/* Waking a thread costs more than a small task, so one that has run out of work looks again before
 * it sleeps. It does not look meanwhile: prompt work would hide a missing wait. */
static void linger(void)
{
    workers.lingering = true;
    pthread_mutex_unlock(&workers.lock);
    for (uint64_t end = wr_clock_ns() + LINGER_NS; wr_clock_ns() < end;)
        continue;
    pthread_mutex_lock(&workers.lock);
    workers.lingering = false;
}

static void run_first_ready(void)
{
    wr_host_stream *stream = workers.first_ready;

    workers.first_ready = stream->next_ready;
    if (workers.first_ready != NULL)
        find_a_worker();
    pthread_mutex_unlock(&workers.lock);
    workers.run(stream);
    pthread_mutex_lock(&workers.lock);
}

static void work(void)
{
    pthread_mutex_lock(&workers.lock);
    for (bool needed = true; workers.first_ready != NULL || (needed && !workers.stopping);) {
        if (workers.first_ready == NULL) {
            needed = wr_thread_idle(&workers.work, &workers.lock);
            continue;
        }
        needed = true;
        workers.idle--;
        run_first_ready();
        workers.idle++;
        if (workers.first_ready == NULL && workers.has_spare_cpu && !workers.lingering)
            linger();
    }
    workers.count--;
    workers.idle--;
    pthread_mutex_unlock(&workers.lock);
}

void wr_host_workers_schedule(wr_host_stream *stream, bool may_run)
{
    pthread_mutex_lock(&workers.lock);
    stream->next_ready = NULL;
    if (workers.first_ready != NULL)
        workers.last_ready->next_ready = stream;
    else
        workers.first_ready = stream;
    workers.last_ready = stream;
    find_a_worker();
    while (may_run && workers.count == 0 && workers.first_ready != NULL)
        run_first_ready();
    pthread_mutex_unlock(&workers.lock);
}

void wr_host_workers_start(void (*run)(wr_host_stream *stream))
{
    workers.run = run;
    workers.has_spare_cpu = wr_cpu_count() > 1;
    workers.stopping = false;
}

void wr_host_workers_stop(void)
{
    pthread_mutex_lock(&workers.lock);
    workers.stopping = true;
    pthread_cond_broadcast(&workers.work);
    pthread_mutex_unlock(&workers.lock);
}
