/* Native events, kept for reuse by each device. None is destroyed before weir_shutdown. */
#ifndef WR_STREAM_MARK_H
#define WR_STREAM_MARK_H

#include "common/runtime/device.h"

typedef struct wr_mark {
    void *native;
    wr_device *device;
    unsigned flags; /* WEIR_EVENT_* */
    atomic_uint references;
    struct wr_mark *next; /* for its holder's use */
    uint64_t ticket;      /* likewise */
    /* The wrapped stream of an event's latest record, if it was one. */
    _Atomic(weir_stream) borrowed;
    struct wr_mark *next_made;
} wr_mark;

/* Record a mark before asking the backend about it: its last stream may be gone. */
weir_status wr_mark_take(wr_device *device, unsigned flags, wr_mark **mark);
/* Drops a reference; takes NULL. Streams may still be waiting for the mark. */
void wr_mark_release(wr_mark *mark);

#endif
