#include "common/base/thread.h"

#include "common/base/error.h"

#include <dlfcn.h>
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { NS_PER_SECOND = 1000000000, SPIN_ROUNDS = 64, YIELD_ROUNDS = 256, NAP_NS = 50000 };
enum { IDLE_SECONDS = 1 };

uint64_t wr_thread_assign_id(void)
{
    static _Atomic(uint64_t) latest;

    wr_self.id = atomic_fetch_add(&latest, 1) + 1;
    return wr_self.id;
}

enum { MOST_CPUS = 8192 };

typedef struct cpu_mask {
    cpu_set_t sets[MOST_CPUS / CPU_SETSIZE];
} cpu_mask;

static cpu_mask openmp_places;

#define OPENMP(name, type) ((type)(uintptr_t)dlsym(RTLD_DEFAULT, name))

/* OpenMP binds the main thread to one core before main begins. Its places are all that is left of
 * the mask that the process or rank was started with. */
void wr_threads_find_cpus(void)
{
    int (*binding)(void) = OPENMP("omp_get_proc_bind", int (*)(void));
    int (*places)(void) = OPENMP("omp_get_num_places", int (*)(void));
    int (*size_of)(int) = OPENMP("omp_get_place_num_procs", int (*)(int));
    void (*cpus_of)(int, int *) = OPENMP("omp_get_place_proc_ids", void (*)(int, int *));

    openmp_places = (cpu_mask){0};
    if (!binding || !places || !size_of || !cpus_of || binding() == 0)
        return;
    for (int place = places(); place-- > 0;) {
        int count = size_of(place);
        int *cpus = calloc((size_t)count, sizeof(*cpus));

        if (cpus != NULL)
            cpus_of(place, cpus);
        for (int i = 0; cpus != NULL && i < count; i++)
            CPU_SET_S((size_t)cpus[i], sizeof(openmp_places.sets), openmp_places.sets);
        free(cpus);
    }
}

static cpu_mask cpus_of_process(void)
{
    cpu_mask mask = {0};
    cpu_mask of_main = {0};

    (void)sched_getaffinity(0, sizeof(mask.sets), mask.sets);
    (void)sched_getaffinity(getpid(), sizeof(mask.sets), of_main.sets);
    CPU_OR_S(sizeof(mask.sets), mask.sets, mask.sets, of_main.sets);
    CPU_OR_S(sizeof(mask.sets), mask.sets, mask.sets, openmp_places.sets);
    return mask;
}

static weir_status start_thread(const char *name, void *(*body)(void *), void *data,
                                pthread_t *thread)
{
    static const int synchronous[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGPROF};
    sigset_t blocked;
    sigset_t previous;

    sigfillset(&blocked);
    for (size_t i = 0; i < WR_COUNT(synchronous); i++)
        sigdelset(&blocked, synchronous[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    int error = pthread_create(thread, NULL, body, data);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (error != 0)
        return wr_fail(WEIR_ERR_OUT_OF_MEMORY, "cannot start thread %s: %s", name, strerror(error));
    (void)pthread_setname_np(*thread, name);
    cpu_mask cpus = cpus_of_process();
    (void)pthread_setaffinity_np(*thread, sizeof(cpus.sets), cpus.sets);
    return WEIR_OK;
}

/* Each thread that ends joins the one that ended before it. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t ended;
    unsigned running;
    bool has_last, detaching;
    pthread_t last;
} threads = {.lock = PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER};

static void join_last(void)
{
    if (threads.has_last)
        pthread_join(threads.last, NULL);
    threads.has_last = false;
}

static void *run_thread(void *body)
{
    ((void (*)(void))(uintptr_t)body)();
    pthread_mutex_lock(&threads.lock);
    join_last();
    threads.last = pthread_self();
    threads.has_last = !threads.detaching || pthread_detach(threads.last) != 0;
    threads.running--;
    pthread_cond_broadcast(&threads.ended);
    pthread_mutex_unlock(&threads.lock);
    return NULL;
}

weir_status wr_thread_spawn(const char *name, void (*body)(void))
{
    pthread_t thread;

    pthread_mutex_lock(&threads.lock);
    weir_status status = start_thread(name, run_thread, (void *)(uintptr_t)body, &thread);
    threads.running += status == WEIR_OK;
    pthread_mutex_unlock(&threads.lock);
    return status;
}

void wr_threads_join(void)
{
    pthread_mutex_lock(&threads.lock);
    while (threads.running > 0)
        pthread_cond_wait(&threads.ended, &threads.lock);
    join_last();
    pthread_mutex_unlock(&threads.lock);
}

void wr_threads_detach(void)
{
    pthread_mutex_lock(&threads.lock);
    join_last();
    threads.detaching = true;
    pthread_mutex_unlock(&threads.lock);
}

bool wr_thread_idle(pthread_cond_t *wake, pthread_mutex_t *lock)
{
    struct timespec end;

    clock_gettime(CLOCK_REALTIME, &end);
    end.tv_sec += IDLE_SECONDS;
    return pthread_cond_timedwait(wake, lock, &end) != ETIMEDOUT;
}

unsigned wr_cpu_count(void)
{
    cpu_mask mask = cpus_of_process();
    int count = CPU_COUNT_S(sizeof(mask.sets), mask.sets);

    return count > 0 ? (unsigned)count : 1;
}

uint64_t wr_clock_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

void wr_sleep_ns(uint64_t nanoseconds)
{
    struct timespec left = {.tv_sec = (time_t)(nanoseconds / NS_PER_SECOND),
                            .tv_nsec = (long)(nanoseconds % NS_PER_SECOND)};

    /* Not nanosleep, in which a thread can be cancelled. */
    while (syscall(SYS_nanosleep, &left, &left) != 0 && errno == EINTR)
        continue;
}

void wr_backoff(unsigned *round)
{
    if (*round >= SPIN_ROUNDS + YIELD_ROUNDS) {
        wr_sleep_ns(NAP_NS);
    } else if ((*round)++ >= SPIN_ROUNDS) {
        sched_yield();
    } else {
#if defined(__x86_64__)
        __builtin_ia32_pause();
#elif defined(__aarch64__)
        __asm__ volatile("yield");
#endif
    }
}
