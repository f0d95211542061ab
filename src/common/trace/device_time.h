/* Puts a device's timestamps on the host's clock. Under the timeline's lock; failures are muted
 * by the caller. */
#ifndef WR_TRACE_DEVICE_TIME_H
#define WR_TRACE_DEVICE_TIME_H

#include "common/stream/native_event.h"

/* If opening fails, the device's work is traced without device times. */
void wr_device_time_open(wr_device *device);
void wr_device_time_close(wr_device *device);

/* Call it before each use of the device. It never waits for work. False if it has no times. */
bool wr_device_time_refresh(wr_device *device);
/* For timestamps that are complete. */
bool wr_device_time_of(const wr_native_event *timestamp, uint64_t *time);
bool wr_device_time_between(const wr_native_event *first, const wr_native_event *second,
                            uint64_t *nanoseconds);

#endif
