/* The threads that weir starts, waiting, and the clock. */
#ifndef WR_BASE_THREAD_H
#define WR_BASE_THREAD_H

#include "common/base/self.h"

#include <pthread.h>
#include <time.h>

uint64_t wr_thread_assign_id(void);

static inline uint64_t wr_thread_id(void)
{
    return WR_LIKELY(wr_self.id != 0) ? wr_self.id : wr_thread_assign_id();
}

/* Starts a thread with asynchronous signals blocked, so that the program's handlers run on its own
 * threads. `name` has at most 15 characters. */
weir_status wr_thread_spawn(const char *name, void (*body)(void));
/* For a thread with nothing to do: pthread_cond_wait, but false after so long that it should end.
 * A process whose own threads have all exited would otherwise live on. */
bool wr_thread_idle(pthread_cond_t *wake, pthread_mutex_t *lock);
/* Waits until every thread that weir started has ended. */
void wr_threads_join(void);
/* At exit: leaves no thread that has ended or will end unjoined, which ThreadSanitizer reports. */
void wr_threads_detach(void);

/* A status-valued expression in which the thread is not cancelled, since it would leave locks held
 * and work half done. */
#define WR_UNCANCELLED(work)                                                                       \
    __extension__({                                                                                \
        int cancel_state = 0;                                                                      \
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);                             \
        weir_status uncancelled = (work);                                                          \
        pthread_setcancelstate(cancel_state, NULL);                                                \
        uncancelled;                                                                               \
    })

/* The CPUs that weir's threads get, at least 1: those of this thread, of the main thread, and of
 * OpenMP's places if it binds. */
unsigned wr_cpu_count(void);
/* Asks OpenMP for those places; once when weir starts, on the program's thread. */
void wr_threads_find_cpus(void);

uint64_t wr_clock_ns(void); /* monotonic */
void wr_sleep_ns(uint64_t nanoseconds);

/* A number that changes at least every 10 ms, for a few nanoseconds. */
static inline uint64_t wr_clock_tick(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (uint64_t)now.tv_sec << 30 | (uint64_t)now.tv_nsec;
}

/* One step of a polling loop, whose `*round` starts at 0: spins, then yields, then sleeps. */
void wr_backoff(unsigned *round);

#endif
