/* What the watcher keeps for a stream and for an event, behind their `watch` members. */
#ifndef WR_STREAM_WATCHED_H
#define WR_STREAM_WATCHED_H

#include "common/base/text_buffer.h"
#include "common/stream/watcher.h"

typedef struct wr_watched_stream {
    struct wr_sequence *sequence; /* the checker's */
    struct wr_track *track;       /* the trace's */
    wr_stream *stream;
    char *name; /* or NULL */
    size_t references;
    wr_list in_all;
} wr_watched_stream;

typedef struct wr_watched_event {
    struct wr_clock *clock; /* the checker's view of the latest record */
    struct wr_slice *slice; /* the trace's */
    wr_event *event;
    size_t references;
    wr_list in_all;
} wr_watched_event;

/* Those of one call, kept alive for it even if another thread destroys the handles meanwhile. Any
 * may be NULL. */
typedef struct wr_subjects {
    wr_watched_stream *stream, *other;
    wr_watched_event *event;
} wr_subjects;

wr_subjects wr_subjects_hold(wr_stream *stream, wr_stream *other, wr_event *event);
void wr_subjects_release(const wr_subjects *subjects);

typedef struct wr_work {
    wr_stream *stream;
    wr_op *op;
    wr_subjects watched;
} wr_work;

/* What a stream is called until the program names it. */
typedef struct wr_label {
    wr_role role;
    int device;
    uint64_t number; /* counts this process's streams from 1, null streams aside */
} wr_label;

static inline void wr_label_describe(const wr_label *label, wr_text_buffer *text)
{
    static const char *const roles[] = {[WR_ROLE_CREATED] = "",
                                        [WR_ROLE_WRAPPED] = "wrapped ",
                                        [WR_ROLE_PER_THREAD] = "per-thread ",
                                        [WR_ROLE_TRANSFER] = "transfer ",
                                        [WR_ROLE_QUEUE] = "queue ",
                                        [WR_ROLE_GRAPH] = "graph "};

    if (label->role == WR_ROLE_NULL)
        wr_text_add(text, "null stream of device %d", label->device);
    else
        wr_text_add(text, "%sstream %ju of device %d", roles[label->role], (uintmax_t)label->number,
                    label->device);
}

/* The way on from the checker to the backend: through the trace if that is on. */
typedef weir_status wr_pass_on(const wr_work *work);

#endif
