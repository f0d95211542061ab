/* A program that uses a little of everything, checks its bytes, and releases all that it made. */
#ifndef WEIR_DOUBLES_SUITE_SCENARIO_H
#define WEIR_DOUBLES_SUITE_SCENARIO_H

#include "tests/support/harness.h"

struct scenario {
    int device, peer; /* may be the same */
    /* Called after each call into weir, and true if a failure was injected since it was last
     * called. Only then may the call fail: with `failure`, and it is made once more. */
    bool (*injected)(void);
    weir_status failure;
};

/* On a double it also checks after each call that the thread's vendor state is as it was. */
void scenario_run(const struct scenario *given);

#endif
