/* A set of streams with a model of the order that R3 and explicit waits give their work. A random
 * program tells it what each operation touches, and it adds a wait, of a kind picked at random,
 * only where the rules promise no order. So the program relies on every promise, and has no race.
 */
#ifndef WEIR_TESTS_SCHEDULE_H
#define WEIR_TESTS_SCHEDULE_H

#include "harness.h"

/* Each of two devices has five lanes: its null stream, two blocking and two non-blocking streams.
 * With one device, all ten are on it, and two of them are the null stream. */
enum { LANES_A_DEVICE = 5, LANES = 2 * LANES_A_DEVICE };

/* For each lane, how many of its operations are known to come first. */
struct clock {
    unsigned ticks[LANES];
};

/* The accesses that a new one to the same bytes must follow. */
struct history {
    struct clock writes, accesses;
};

struct schedule {
    struct test_random random;
    weir_stream streams[LANES];
    struct clock clocks[LANES], host;
    weir_event event;
};

void schedule_init(struct schedule *schedule, uint64_t seed);
int schedule_device(int lane);
/* Call just before enqueueing one operation on `lane`. Either history may be NULL. */
void schedule_access(struct schedule *schedule, int lane, struct history *read,
                     struct history *written);
/* The host has waited for all of the lane's work. */
void schedule_note_sync(struct schedule *schedule, int lane);
/* Destroys the lane's stream, unless it is a null stream, and goes on in a new one. */
void schedule_replace(struct schedule *schedule, int lane);

#endif
