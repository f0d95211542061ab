/* What the suites of graphs (R13) share. All work on device 0. */
#ifndef WEIR_TESTS_GRAPH_SUPPORT_H
#define WEIR_TESTS_GRAPH_SUPPORT_H

#include "kernel_support.h"

#define NOT_PERMITTED(...) ASSERT_REFUSED(WEIR_ERR_NOT_PERMITTED, __VA_ARGS__)

enum { STAGE_BYTES = 4096 };

struct stage {
    weir_stream stream, other; /* non-blocking */
    weir_event event;
    unsigned char *device, *spare, *pinned; /* STAGE_BYTES of zeros each; `spare` on the device */
};

struct stage stage_open(void);

weir_graph graph_end(weir_stream stream);
/* Launches it, and waits. */
void graph_run(weir_graph graph, weir_stream stream);
bool is_recording(weir_stream stream);
void *native_of(weir_stream stream);

/* Enqueues a fill of the stage's device memory, and its download into the pinned. */
void stage_send(const struct stage *stage, int value, weir_stream stream);
/* Ends the recording of the stage's stream, which must replay a stage_send of `value`. */
void stage_expect_recorded(const struct stage *stage, int value);

/* mix(dst, src, size, salt) sets each dst[i] to 3 * dst[i] + src[i] + salt. */
weir_module mix_module(void);
void mix_launch(weir_kernel kernel, void *dst, const void *src, unsigned size, unsigned salt,
                weir_stream stream);

#endif
