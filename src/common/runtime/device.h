/* The running backend and its devices. */
#ifndef WR_RUNTIME_DEVICE_H
#define WR_RUNTIME_DEVICE_H

#include "common/backend.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    WR_DEVICE_ATTRS = WEIR_DEVICE_MAX_GRID_Z + 1,
    WR_DEVICE_TEXTS = WEIR_DEVICE_UUID + 1,
};

typedef struct wr_device {
    int index;
    atomic_bool described, open;
    pthread_mutex_t opening;
    int64_t attrs[WR_DEVICE_ATTRS];             /* by weir_device_attr */
    char texts[WR_DEVICE_TEXTS][WR_TEXT_BYTES]; /* by weir_device_text */
    _Atomic(uint64_t) peers;                    /* a bit for each device whose memory it reaches */
    _Atomic(uint64_t) guests; /* and for each whose streams have copied or filled its memory */

    /* Each belongs to one layer, from its open_device to its close_device. */
    struct wr_stream *null_stream;
    struct wr_device_streams *streams;
    struct wr_device_pools *pools;
    struct wr_device_copier *copier;
} wr_device;

/* NULL, and no devices, if none could start. */
extern const wr_backend *wr_active;
extern int wr_device_count;

/* A device with its attributes and texts; no context is created. */
weir_status wr_device_find(int index, wr_device **device);
/* The same, ready for work. */
weir_status wr_device_open(int index, wr_device **device);
weir_status wr_device_open_current(wr_device **device);
/* The number of this thread's current device; no context is created. */
weir_status wr_device_current(int *index);
/* The device if it is open, and otherwise NULL. */
wr_device *wr_device_if_open(int index);

weir_status wr_peer_enable(int index, int peer);

/* Whether weir_peer_enable has let `device` reach the memory of `peer`. */
static inline bool wr_device_reaches(wr_device *device, int peer)
{
    return peer == device->index || (atomic_load(&device->peers) >> peer & 1) != 0;
}

/* For runtime/life.c. */
void wr_devices_reset(const wr_backend *backend, int count, const char *why_none);
void wr_devices_close(void);

#endif
