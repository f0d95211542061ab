/* The fork-join pool. */
#include "tests/support/harness.h"

#include "common/base/parallel.h"

enum { THREADS = 4, SHARES = 100 };

static unsigned threads(void)
{
    return THREADS;
}

WR_THREAD_POOL(pool, "test-pool", threads, 0);

typedef struct tally {
    wr_parallel_job job;
    int visits[SHARES];
    pthread_barrier_t together;
} tally;

static void visit(wr_parallel_job *job, size_t share)
{
    WR_CONTAINER(job, tally, job)->visits[share]++;
}

static void post_jobs(int index, void *unused)
{
    (void)unused;
    for (size_t count = 0; count <= SHARES; count++) {
        tally work = {.job = {.work = visit, .count = count}};

        wr_parallel_start(index == 0 ? NULL : &pool, &work.job);
        wr_parallel_finish(&work.job);
        for (size_t share = 0; share < SHARES; share++)
            ASSERT_EQ(work.visits[share], share < count);
    }
}

static void stop(void)
{
    wr_thread_pool_stop(&pool);
    wr_threads_join();
}

TEST(parallel, each_share_of_each_owners_job_is_done_once, NEEDS_NOTHING)
{
    for (int life = 0; life < 2; life++) {
        test_on_threads(4, post_jobs, NULL);
        stop();
    }
}

/* The last shares outlast the owner's polling. */
static void meet(wr_parallel_job *job, size_t share)
{
    pthread_barrier_wait(&WR_CONTAINER(job, tally, job)->together);
    test_sleep_ms(5 * (int)share);
    visit(job, share);
}

TEST(parallel, all_threads_come_whether_new_asleep_or_ended, NEEDS_NOTHING)
{
    for (int round = 0; round < 3; round++) {
        tally work = {.job = {.work = meet, .count = THREADS}};

        while (round == 2 && atomic_load(&pool.running) > 0)
            test_sleep_ms(20);
        pthread_barrier_init(&work.together, NULL, THREADS);
        wr_parallel_start(&pool, &work.job);
        wr_parallel_finish(&work.job);
        pthread_barrier_destroy(&work.together);
        for (size_t share = 0; share < THREADS; share++)
            ASSERT_EQ(work.visits[share], 1);
    }
    stop();
}
