#include "common/base/parallel.h"

#include "common/base/error.h"

#include <sched.h>

/* How often an owner looks for the end of the last shares before it sleeps. */
enum { OWNER_POLLS = 300 };

/* Whoever is counted as waiting, but is not yet, holds the lock. */
static bool has_waiters(wr_thread_pool *pool, const atomic_uint *count)
{
    if (atomic_load(count) == 0)
        return false;
    pthread_mutex_lock(&pool->lock);
    pthread_mutex_unlock(&pool->lock);
    return true;
}

/* Does one share of `job`, or of the oldest if that is NULL. False if there is none. */
static bool do_share(wr_thread_pool *pool, wr_parallel_job *job)
{
    wr_spin_lock(&pool->queue_lock);
    if (job == NULL && !wr_list_empty(&pool->queue))
        job = WR_CONTAINER(pool->queue.next, wr_parallel_job, in_queue);
    if (job == NULL || job->taken == job->count) {
        wr_spin_unlock(&pool->queue_lock);
        return false;
    }
    size_t share = job->taken++, count = job->count;
    if (job->taken == count) {
        wr_list_remove(&job->in_queue);
        if (wr_list_empty(&pool->queue))
            atomic_store(&pool->has_work, false);
    }
    wr_spin_unlock(&pool->queue_lock);

    job->work(job, share);
    if (atomic_fetch_add(&job->done, 1) + 1 == count && has_waiters(pool, &pool->waiting_owners))
        pthread_cond_broadcast(&pool->finished);
    return true;
}

/* False if the thread is to end. */
static bool await_work(wr_thread_pool *pool)
{
    for (uint64_t start = wr_clock_ns(); wr_clock_ns() - start < pool->linger_ns; sched_yield())
        if (atomic_load(&pool->has_work))
            return true;

    pthread_mutex_lock(&pool->lock);
    atomic_fetch_add(&pool->sleepers, 1);
    bool needed = !atomic_load(&pool->stopping) &&
                  (atomic_load(&pool->has_work) || wr_thread_idle(&pool->posted, &pool->lock));
    atomic_fetch_sub(&pool->sleepers, 1);
    if (!needed) {
        /* In this order, an owner either misses the thread and starts another, or is seen. */
        atomic_fetch_sub(&pool->running, 1);
        needed = atomic_load(&pool->has_work);
        atomic_fetch_add(&pool->running, needed);
        pthread_cond_broadcast(&pool->finished);
    }
    pthread_mutex_unlock(&pool->lock);

    /* Waking a thread takes microseconds, so the owner wakes one, and each of those two more. */
    for (int i = 0; i < 2 && needed && atomic_load(&pool->has_work); i++)
        pthread_cond_signal(&pool->posted);
    return needed;
}

void wr_thread_pool_serve(wr_thread_pool *pool)
{
    while (do_share(pool, NULL) || await_work(pool))
        continue;
}

unsigned wr_thread_pool_size(wr_thread_pool *pool)
{
    if (atomic_load_explicit(&pool->size, memory_order_relaxed) == 0)
        atomic_store(&pool->size, pool->choose_size());
    return atomic_load_explicit(&pool->size, memory_order_relaxed);
}

void wr_thread_pool_stop(wr_thread_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    atomic_store(&pool->stopping, true);
    pthread_cond_broadcast(&pool->posted);
    while (atomic_load(&pool->running) > 0)
        pthread_cond_wait(&pool->finished, &pool->lock);
    atomic_store(&pool->stopping, false);
    atomic_store(&pool->size, 0);
    pthread_mutex_unlock(&pool->lock);
}

/* A thread that cannot be started only costs time. */
static void start_threads(wr_thread_pool *pool, size_t wanted)
{
    pthread_mutex_lock(&pool->lock);
    wr_error_mute();
    while (atomic_load(&pool->running) < wanted &&
           wr_thread_spawn(pool->name, pool->serve) == WEIR_OK)
        atomic_fetch_add(&pool->running, 1);
    wr_error_unmute();
    pthread_mutex_unlock(&pool->lock);
}

void wr_parallel_start(wr_thread_pool *pool, wr_parallel_job *job)
{
    size_t helpers = pool != NULL ? wr_min(job->count, wr_thread_pool_size(pool) - 1) : 0;

    job->pool = helpers > 0 ? pool : NULL;
    if (helpers == 0)
        return;
    job->taken = 0;
    atomic_store_explicit(&job->done, 0, memory_order_relaxed);

    wr_spin_lock(&pool->queue_lock);
    wr_list_append(&pool->queue, &job->in_queue);
    atomic_store(&pool->has_work, true);
    wr_spin_unlock(&pool->queue_lock);
    if (atomic_load(&pool->running) < helpers)
        start_threads(pool, helpers);
    if (has_waiters(pool, &pool->sleepers))
        pthread_cond_signal(&pool->posted);
}

void wr_parallel_finish(wr_parallel_job *job)
{
    wr_thread_pool *pool = job->pool;

    if (pool == NULL) {
        for (size_t share = 0; share < job->count; share++)
            job->work(job, share);
        return;
    }
    while (do_share(pool, job))
        continue;
    for (unsigned poll = 0, round = 0; poll < OWNER_POLLS; poll++, wr_backoff(&round))
        if (atomic_load(&job->done) == job->count)
            return;

    pthread_mutex_lock(&pool->lock);
    atomic_fetch_add(&pool->waiting_owners, 1);
    while (atomic_load(&job->done) < job->count)
        pthread_cond_wait(&pool->finished, &pool->lock);
    atomic_fetch_sub(&pool->waiting_owners, 1);
    pthread_mutex_unlock(&pool->lock);
}
