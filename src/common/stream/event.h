#ifndef WR_STREAM_EVENT_H
#define WR_STREAM_EVENT_H

#include "common/base/handle.h"
#include "common/stream/native_event.h"

/* Native events belong to a device and weir's do not, so an event keeps one for each device that
 * it has been recorded on. They stay its own until it is destroyed, which lets calls that race on
 * one event go without a lock. */
typedef struct wr_event {
    _Alignas(WR_CACHE_LINE) wr_slot slot;
    unsigned flags;
    _Atomic(wr_native_event *) latest; /* NULL if never recorded */
    _Atomic(wr_native_event *) natives;
    void *watch; /* the watcher's own; NULL at first */
} wr_event;

void wr_events_destroy_all(void);

#endif
