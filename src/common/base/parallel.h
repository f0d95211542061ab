/* Fork and join: a pool of threads helps a caller through a job. They start on need, and end once
 * they have been idle for long. */
#ifndef WR_BASE_PARALLEL_H
#define WR_BASE_PARALLEL_H

#include "common/base/list.h"
#include "common/base/spin.h"

typedef struct wr_thread_pool {
    const char *name;
    unsigned (*choose_size)(void); /* how many threads may work on a job, its owner included */
    uint64_t linger_ns;            /* for which an idle thread polls before it sleeps */
    void (*serve)(void);

    pthread_mutex_t lock; /* for starting, sleeping and ending */
    pthread_cond_t posted, finished;
    atomic_uint size, running, sleepers, waiting_owners;
    atomic_bool stopping, has_work;
    /* Idle threads poll the two flags, so the queue is in another cache line. */
    _Alignas(WR_CACHE_LINE) wr_spin queue_lock;
    wr_list queue; /* of the jobs that have shares left */
} wr_thread_pool;

/* Defines a static pool. */
#define WR_THREAD_POOL(pool, thread_name, size_function, linger)                                   \
    static wr_thread_pool pool;                                                                    \
    static void pool##_serve(void)                                                                 \
    {                                                                                              \
        wr_thread_pool_serve(&(pool));                                                             \
    }                                                                                              \
    static wr_thread_pool pool = {.name = (thread_name),                                           \
                                  .choose_size = (size_function),                                  \
                                  .linger_ns = (linger),                                           \
                                  .serve = pool##_serve,                                           \
                                  .lock = PTHREAD_MUTEX_INITIALIZER,                               \
                                  .posted = PTHREAD_COND_INITIALIZER,                              \
                                  .finished = PTHREAD_COND_INITIALIZER,                            \
                                  .queue = {&(pool).queue, &(pool).queue}}

void wr_thread_pool_serve(wr_thread_pool *pool);
/* What `choose_size` said at the first call since the pool was stopped. */
unsigned wr_thread_pool_size(wr_thread_pool *pool);
/* No job may be under way. The pool can be used again. */
void wr_thread_pool_stop(wr_thread_pool *pool);

/* Work in `count` shares, which are taken in order. Its owner sets the first two members. */
typedef struct wr_parallel_job {
    void (*work)(struct wr_parallel_job *job, size_t share);
    size_t count;

    wr_thread_pool *pool;
    size_t taken;
    atomic_size_t done;
    wr_list in_queue;
} wr_parallel_job;

/* Offers the job to `pool`, which may be NULL. Never fails: without threads, the owner does it. */
void wr_parallel_start(wr_thread_pool *pool, wr_parallel_job *job);
/* Does the shares that nobody has taken, so that no job waits for another, and waits for the rest.
 */
void wr_parallel_finish(wr_parallel_job *job);

#endif
