/* What the tests of the race checker share. */
#ifndef WEIR_TESTS_CHECK_SUPPORT_H
#define WEIR_TESTS_CHECK_SUPPORT_H

#include "tests/support/harness.h"

/* For tests whose copies or kernels really do race. */
#define NEEDS_RACES (NEEDS_UNCHECKED | NEEDS_NO_TSAN)

enum { SCENE_BYTES = 4096 };

/* Made afresh for each run of a scenario. */
struct scene {
    bool mended;
    weir_stream a, b; /* non-blocking, and named "a" and "b" */
    weir_event event;
    char *device, *other_device, *pinned; /* SCENE_BYTES each */
};

typedef void scenario(struct scene *scene);

/* Before weir's first call. */
void checker_on(void);

/* Runs the scenario, waits for device 0, and returns what was printed meanwhile. */
const char *scenario_run(scenario *play, bool mended, size_t expected_findings);
/* The mended form must find nothing, and the racy form one thing whose report holds `headline`.
 * Returns that report. */
const char *scenario_both(scenario *play, const char *headline);

#endif
