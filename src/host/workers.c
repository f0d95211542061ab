/* The threads that run streams. One is started whenever a stream is ready and none is idle, so a
 * stream that a callback holds delays no other. A stream that waits for another needs no thread. */
#include "common/base/error.h"
#include "host/queue_private.h"

enum { MAX_WORKERS = 256, LINGER_NS = 8000 };

static struct {
    pthread_mutex_t lock;
    pthread_cond_t work;
    wr_host_stream *first_ready, *last_ready;
    unsigned count, idle;
    bool has_spare_cpu, lingering, stopping;
    pthread_t threads[MAX_WORKERS];
} workers = {.lock = PTHREAD_MUTEX_INITIALIZER, .work = PTHREAD_COND_INITIALIZER};

static void *work(void *unused);

/* A worker counts as idle from its start, so that a burst of streams starts one at a time. */
static weir_status start_worker(void)
{
    WR_TRY(wr_thread_start("weir-stream", work, NULL, &workers.threads[workers.count]));
    workers.count++;
    workers.idle++;
    return WEIR_OK;
}

static void find_a_worker(void)
{
    if (workers.lingering)
        return;
    if (workers.idle > 0) {
        pthread_cond_signal(&workers.work);
    } else if (workers.count < MAX_WORKERS && !workers.stopping) {
        wr_error_mute(); /* the stream then waits for a thread that exists */
        (void)start_worker();
        wr_error_unmute();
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

static void *work(void *unused)
{
    pthread_mutex_lock(&workers.lock);
    while (!workers.stopping) {
        wr_host_stream *stream = workers.first_ready;

        if (stream == NULL) {
            pthread_cond_wait(&workers.work, &workers.lock);
            continue;
        }
        workers.idle--;
        workers.first_ready = stream->next_ready;
        if (workers.first_ready != NULL)
            find_a_worker();
        pthread_mutex_unlock(&workers.lock);
        wr_host_stream_run(stream);
        pthread_mutex_lock(&workers.lock);
        workers.idle++;
        if (workers.first_ready == NULL && workers.has_spare_cpu && !workers.lingering)
            linger();
    }
    pthread_mutex_unlock(&workers.lock);
    return unused;
}

void wr_host_workers_schedule(wr_host_stream *stream)
{
    pthread_mutex_lock(&workers.lock);
    stream->next_ready = NULL;
    if (workers.first_ready != NULL)
        workers.last_ready->next_ready = stream;
    else
        workers.first_ready = stream;
    workers.last_ready = stream;
    find_a_worker();
    pthread_mutex_unlock(&workers.lock);
}

/* The first worker starts with the first device, so that no task can be left without one. */
weir_status wr_host_workers_start(void)
{
    pthread_mutex_lock(&workers.lock);
    workers.has_spare_cpu = wr_cpu_count() > 1;
    weir_status status = workers.count == 0 ? start_worker() : WEIR_OK;
    pthread_mutex_unlock(&workers.lock);
    return status;
}

void wr_host_workers_stop(void)
{
    pthread_mutex_lock(&workers.lock);
    workers.stopping = true;
    pthread_cond_broadcast(&workers.work);
    pthread_mutex_unlock(&workers.lock);
    for (unsigned i = 0; i < workers.count; i++)
        pthread_join(workers.threads[i], NULL);
    workers.count = 0;
    workers.idle = 0;
    workers.first_ready = NULL;
    workers.stopping = false;
}
