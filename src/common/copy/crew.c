#include "common/copy/crew.h"

#include "common/base/error.h"
#include "common/base/spin.h"
#include "common/copy/plan.h"

#include <sched.h>

static struct {
    unsigned wanted;
    atomic_bool started;
    unsigned size;
    pthread_t threads[WR_CREW_MAX_THREADS];

    pthread_mutex_t sleep_lock; /* also for starting */
    pthread_cond_t wake;
    atomic_uint sleepers;
    atomic_bool stopping;
    /* Idle threads poll this, so it has a different cache line from the queue. */
    atomic_bool has_work;
} crew = {.sleep_lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER};

/* The tasks that have shares left. */
static struct {
    _Alignas(WR_CACHE_LINE) wr_spin lock;
    wr_list tasks;
} queue = {.tasks = {&queue.tasks, &queue.tasks}};

/* Does one share of `only`, or of the oldest task if that is NULL. False if there is none. */
static bool do_share(wr_task *only)
{
    wr_task *task = only;

    wr_spin_lock(&queue.lock);
    if (!task && !wr_list_empty(&queue.tasks))
        task = WR_CONTAINER(queue.tasks.next, wr_task, in_queue);
    if (!task || task->taken == task->count) {
        wr_spin_unlock(&queue.lock);
        return false;
    }
    size_t share = task->taken++;
    if (task->taken == task->count) {
        wr_list_remove(&task->in_queue);
        if (wr_list_empty(&queue.tasks))
            atomic_store(&crew.has_work, false);
    }
    wr_spin_unlock(&queue.lock);

    task->work(task, share);
    atomic_fetch_add_explicit(&task->done, 1, memory_order_release);
    return true;
}

/* Waking a thread takes microseconds, so the owner wakes one and each that wakes does two more. */
static void wake(unsigned count)
{
    if (atomic_load(&crew.sleepers) == 0)
        return;
    /* Whoever is counted but not yet waiting holds the lock. */
    pthread_mutex_lock(&crew.sleep_lock);
    pthread_mutex_unlock(&crew.sleep_lock);
    for (unsigned i = 0; i < count; i++)
        pthread_cond_signal(&crew.wake);
}

static bool has_news(void)
{
    return atomic_load(&crew.has_work) || atomic_load(&crew.stopping);
}

static void await_news(void)
{
    for (uint64_t start = wr_clock_ns(); wr_clock_ns() - start < wr_threshold.linger_ns;) {
        if (has_news())
            return;
        sched_yield();
    }
    pthread_mutex_lock(&crew.sleep_lock);
    atomic_fetch_add(&crew.sleepers, 1);
    if (!has_news())
        pthread_cond_wait(&crew.wake, &crew.sleep_lock);
    atomic_fetch_sub(&crew.sleepers, 1);
    pthread_mutex_unlock(&crew.sleep_lock);
    if (atomic_load(&crew.has_work))
        wake(2);
}

static void *serve(void *unused)
{
    (void)unused;
    while (!atomic_load(&crew.stopping))
        if (!do_share(NULL))
            await_news();
    return NULL;
}

/* With many CPUs a quarter are left to the program and the vendor's threads. */
static unsigned default_threads(void)
{
    unsigned cpus = wr_cpu_count();

    return (unsigned)wr_min(cpus > 4 ? cpus - cpus / 4 : cpus, wr_threshold.max_threads);
}

static bool has_threads(void)
{
    if (atomic_load_explicit(&crew.started, memory_order_acquire))
        return crew.size > 0;

    pthread_mutex_lock(&crew.sleep_lock);
    if (!atomic_load(&crew.started)) {
        unsigned threads = crew.wanted > 0 ? crew.wanted : default_threads();

        wr_error_mute();
        while (crew.size + 1 < threads &&
               wr_thread_start("weir-copy", serve, NULL, &crew.threads[crew.size]) == WEIR_OK)
            crew.size++;
        wr_error_unmute();
        atomic_store(&crew.started, true);
    }
    pthread_mutex_unlock(&crew.sleep_lock);
    return crew.size > 0;
}

void wr_crew_configure(unsigned threads)
{
    crew.wanted = threads;
}

void wr_crew_stop(void)
{
    pthread_mutex_lock(&crew.sleep_lock);
    atomic_store(&crew.stopping, true);
    pthread_cond_broadcast(&crew.wake);
    pthread_mutex_unlock(&crew.sleep_lock);
    while (crew.size > 0)
        pthread_join(crew.threads[--crew.size], NULL);
    atomic_store(&crew.stopping, false);
    atomic_store(&crew.started, false);
}

void wr_task_start(wr_task *task, bool shared)
{
    task->posted = shared && task->count > 0 && has_threads();
    if (!task->posted)
        return;
    task->taken = 0;
    atomic_store_explicit(&task->done, 0, memory_order_relaxed);

    wr_spin_lock(&queue.lock);
    wr_list_append(&queue.tasks, &task->in_queue);
    atomic_store(&crew.has_work, true);
    wr_spin_unlock(&queue.lock);
    wake(1);
}

void wr_task_finish(wr_task *task)
{
    if (!task->posted) {
        for (size_t share = 0; share < task->count; share++)
            task->work(task, share);
        return;
    }
    while (do_share(task))
        continue;
    for (unsigned round = 0; atomic_load_explicit(&task->done, memory_order_acquire) < task->count;)
        wr_backoff(&round);
}
