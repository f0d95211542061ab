/* Every function that returns a status, called with good arguments, for the states in which all
 * of them must be refused. */
#ifndef WEIR_TESTS_EVERY_CALL_H
#define WEIR_TESTS_EVERY_CALL_H

#include "harness.h"

struct every_call {
    weir_stream stream;
    weir_event event;
    weir_graph graph;
    char *device_memory, *pinned_memory;
};

void every_call_prepare(struct every_call *objects);
void every_call_expect(const struct every_call *objects, weir_status want);

#endif
