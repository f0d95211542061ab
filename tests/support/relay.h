/* Shows that one stream is ordered after another. The first is held with a write behind the hold;
 * the second reads those bytes, so it must stay pending until the release and then see them. */
#ifndef WEIR_TESTS_RELAY_H
#define WEIR_TESTS_RELAY_H

#include "harness.h"

enum { RELAY_BYTES = 256 };

struct relay {
    struct test_hold hold;
    void *cell;          /* on the device */
    unsigned char *seen; /* pinned */
    unsigned char value; /* of the latest write */
};

/* Also warms up what the other calls use, so call it before anything is held. */
void relay_init(struct relay *relay, int device);
/* Holds `stream`, and enqueues the write of a new value. */
void relay_write(struct relay *relay, weir_stream stream);
/* Enqueues the read. */
void relay_read(struct relay *relay, weir_stream stream);
/* Reads on `stream`, checks that it waits, releases the writer and checks what was read. */
void relay_expect_ordered(struct relay *relay, weir_stream stream);
/* Releases the writer and waits for the relay's device. */
void relay_finish(struct relay *relay);

/* Gives work that is wrongly free to run the time to do so. */
void relay_pause(void);

#endif
