/* The threads behind bench_on_threads. They are kept, so that starting them is not timed and the
 * streams that they own stay theirs. */
#include "harness.h"

#include <pthread.h>
#include <semaphore.h>

enum { MAX_MEMBERS = 64 };

struct member {
    int index;
    sem_t go;
};

static struct {
    struct member members[MAX_MEMBERS];
    int started;
    void (*fn)(int index, void *data);
    void *data;
    sem_t done;
} team;

static void wait_on(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static void *serve(void *data)
{
    struct member *member = data;

    BENCH_OK(weir_device_set(0));
    if (bench_vendor)
        BENCH_VENDOR_OK(bench_vendor->device_set(0));
    for (;;) {
        wait_on(&member->go);
        team.fn(member->index, team.data);
        sem_post(&team.done);
    }
    return NULL;
}

void bench_on_threads(int count, void (*fn)(int index, void *data), void *data)
{
    BENCH_VERIFY(count > 0 && count <= MAX_MEMBERS);
    if (team.started == 0)
        BENCH_VERIFY(sem_init(&team.done, 0, 0) == 0);
    for (; team.started < count; team.started++) {
        struct member *member = &team.members[team.started];
        pthread_t thread;

        member->index = team.started;
        BENCH_VERIFY(sem_init(&member->go, 0, 0) == 0);
        BENCH_VERIFY(pthread_create(&thread, NULL, serve, member) == 0);
        pthread_detach(thread);
    }
    team.fn = fn;
    team.data = data;
    for (int i = 0; i < count; i++)
        sem_post(&team.members[i].go);
    for (int i = 0; i < count; i++)
        wait_on(&team.done);
}
