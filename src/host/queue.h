/* The host backend's streams: queues of tasks that worker threads run in order. */
#ifndef WR_HOST_QUEUE_H
#define WR_HOST_QUEUE_H

#include "common/base/macros.h"

/* Runs on a worker thread. Returns NULL, or a string constant that describes a fault: the device is
 * then lost, later tasks are told to `skip` their work, and waits give WEIR_ERR_DEVICE_FAULT. */
typedef const char *wr_host_work(void *payload, bool skip);

/* Room for a task's data, aligned to 64 bytes, that is recycled once the task has run. */
weir_status wr_host_task_new(int device, void *stream, size_t payload_bytes, void **payload);
/* Must follow a successful wr_host_task_new. */
void wr_host_task_submit(void *payload, wr_host_work *work);

#endif
