/* Fibers keep their stacks apart. */
#include "tests/support/harness.h"

#include "host/kernel/fiber.h"

enum { FIBERS = 5, DEPTH = 40 };

static struct {
    wr_fibers fibers;
    wr_fiber saved[FIBERS];
    bool started[FIBERS], ended[FIBERS];
    double results[FIBERS];
    int running, switches;
} ring;

/* Each level keeps values, in registers and in memory, across two switches. */
WR_UNSANITIZED static double descend(int depth, double weight)
{
    volatile int kept = depth;

    if (depth == 0)
        return 0;
    wr_fibers_switch(&ring.fibers);
    double below = descend(depth - 1, weight);
    wr_fibers_switch(&ring.fibers);
    return below + kept * weight;
}

WR_UNSANITIZED static void body(wr_fibers *fibers)
{
    int me = ring.running;

    ring.results[me] = descend(DEPTH + me, me + 0.5);
    ring.ended[me] = true;
    wr_fibers_switch(fibers);
}

static void *choose(wr_fibers *fibers, void *frame)
{
    if (frame != NULL && !ring.ended[ring.running]) {
        ASSERT(wr_fiber_save(fibers, &ring.saved[ring.running], frame));
        ring.switches++;
    }
    for (int tried = 0; tried < FIBERS; tried++) {
        int next = ring.running = (ring.running + 1) % FIBERS;

        if (!ring.started[next]) {
            ring.started[next] = true;
            return wr_fiber_start(fibers);
        }
        if (!ring.ended[next])
            return wr_fiber_restore(fibers, &ring.saved[next]);
    }
    return fibers->home;
}

TEST(host_fiber, fibers_of_different_depths_take_turns, NEEDS_NOTHING)
{
    int switches = 0;

    ring.fibers = (wr_fibers){.choose = choose, .body = body};
    ASSERT(wr_fibers_open(&ring.fibers));
    wr_fibers_run(&ring.fibers);
    for (int i = 0; i < FIBERS; i++) {
        int depth = DEPTH + i;

        ASSERT(ring.results[i] == (i + 0.5) * depth * (depth + 1) / 2);
        switches += 2 * depth;
        free(ring.saved[i].bytes);
    }
    ASSERT_EQ(ring.switches, switches);
    wr_fibers_close(&ring.fibers);
}
