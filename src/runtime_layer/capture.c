/* weir cannot record in a blocking stream whose native stream is known, so a non-blocking one
 * stands in for it while it captures. */
#include "runtime_layer/capture.h"

#include "runtime_layer/registry.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static atomic_uint captures;
static pthread_mutex_t copies_lock = PTHREAD_MUTEX_INITIALIZER;
static layer_pageable_copy *copies; /* that no graph has taken yet */

static _Thread_local struct {
    weir_stream stream;
    bool is_relaxed, is_invalid;
} latest; /* the capture that this thread began */

static bool is_capturing(weir_stream stream)
{
    bool records = false;

    return captures != 0 && stream != NULL && weir_stream_recording(stream, &records) == WEIR_OK &&
           records;
}

enum cudaStreamCaptureStatus layer_capture_status(weir_stream stream)
{
    if (!is_capturing(stream))
        return cudaStreamCaptureStatusNone;
    return stream == latest.stream && latest.is_invalid ? cudaStreamCaptureStatusInvalidated
                                                        : cudaStreamCaptureStatusActive;
}

cudaError_t layer_capture_redirect(weir_stream *stream)
{
    layer_entry entry = {0};
    int device;

    if (captures == 0)
        return cudaSuccess;
    if (*stream != NULL) {
        if (layer_recall(LAYER_STAND_IN, *stream, &entry))
            *stream = entry.value;
        return cudaSuccess;
    }
    TRY_WEIR(weir_device_get(&device));
    while (layer_next(LAYER_STAND_IN, &entry))
        if (entry.device == device)
            return layer_fail(cudaErrorStreamCaptureImplicit,
                              "the null stream would wait for a stream that is capturing");
    return cudaSuccess;
}

cudaError_t layer_capture_forbid(void)
{
    if (!is_capturing(latest.stream) || latest.is_relaxed)
        return cudaSuccess;
    return layer_fail(cudaErrorStreamCaptureUnsupported,
                      "this thread is capturing, and not in the relaxed mode");
}

cudaError_t layer_capture_outcome(cudaError_t error)
{
    if (error == cudaSuccess || !is_capturing(latest.stream))
        return error;
    if (error == cudaErrorNotPermitted)
        error = cudaErrorStreamCaptureUnsupported;
    latest.is_invalid |=
        error == cudaErrorStreamCaptureUnsupported || error == cudaErrorStreamCaptureImplicit;
    return error;
}

/* The stand-in starts a recording if `event` is NULL, and else joins the event's. */
static cudaError_t add_stand_in(weir_stream *stream, weir_event event)
{
    layer_entry entry = {LAYER_STAND_IN, .key = *stream};
    weir_stream made;

    TRY_WEIR(weir_stream_device(*stream, &entry.device));
    TRY_WEIR(weir_stream_create(entry.device, WEIR_STREAM_NONBLOCKING, &made));
    cudaError_t error =
        layer_error(event != NULL ? weir_stream_wait_event(made, event) : weir_graph_begin(made));
    entry.value = made;
    if (error == cudaSuccess)
        error = is_capturing(made) ? layer_remember(entry) : cudaErrorIllegalState;
    if (error == cudaSuccess)
        *stream = made;
    else
        (void)weir_stream_destroy_async(made);
    return error;
}

cudaError_t layer_capture_begin(weir_stream stream, enum cudaStreamCaptureMode mode)
{
    REQUIRE(mode <= cudaStreamCaptureModeRelaxed);
    if (stream == NULL)
        return layer_fail(cudaErrorStreamCaptureUnsupported, "the null stream cannot capture");
    if (is_capturing(stream))
        return layer_fail(cudaErrorIllegalState, "the stream is capturing already");
    captures++;
    cudaError_t error =
        weir_graph_begin(stream) == WEIR_OK ? cudaSuccess : add_stand_in(&stream, NULL);
    if (error != cudaSuccess) {
        captures--;
        return error;
    }
    latest.stream = stream;
    latest.is_relaxed = mode == cudaStreamCaptureModeRelaxed;
    latest.is_invalid = false;
    return cudaSuccess;
}

cudaError_t layer_capture_join(weir_stream stream, weir_event event)
{
    return captures != 0 && stream != NULL && event != NULL && !is_capturing(stream)
               ? add_stand_in(&stream, event)
               : cudaErrorIllegalState;
}

static void copy_pageable(void *data)
{
    const weir_copy3d *box = data;

    for (size_t z = 0; z < box->depth; z++)
        for (size_t y = 0; y < box->height; y++)
            memmove((char *)box->dst + z * box->dst_slice + y * box->dst_pitch,
                    (const char *)box->src + z * box->src_slice + y * box->src_pitch, box->width);
}

/* CUDA's graphs reach pageable memory at each launch, and weir's only as they are recorded. The
 * host backend's device memory is the host's own, so a callback can copy. */
cudaError_t layer_capture_pageable(const weir_copy3d *box, weir_stream stream)
{
    REQUIRE(box->dst != NULL && box->src != NULL);
    layer_pageable_copy *copy = malloc(sizeof(*copy));
    if (copy == NULL)
        return cudaErrorMemoryAllocation;
    pthread_mutex_lock(&copies_lock);
    *copy = (layer_pageable_copy){copies, stream, *box};
    copies = copy;
    pthread_mutex_unlock(&copies_lock);
    TRY_WEIR(weir_stream_callback(stream, copy_pageable, &copy->box));
    for (size_t z = 0; z < box->depth; z++) {
        for (size_t y = 0; y < box->height; y++) {
            const char *src = (const char *)box->src + z * box->src_slice + y * box->src_pitch;
            char *dst = (char *)box->dst + z * box->dst_slice + y * box->dst_pitch;

            TRY_WEIR(weir_check_access(src, box->width, WEIR_READ, stream));
            TRY_WEIR(weir_check_access(dst, box->width, WEIR_WRITE, stream));
        }
    }
    return cudaSuccess;
}

/* Those of the streams that have stopped recording are the ended capture's. */
static void take_copies(layer_pageable_copy **taken)
{
    for (layer_pageable_copy **link = &copies, *copy; (copy = *link) != NULL;) {
        if (is_capturing(copy->stream)) {
            link = &copy->next;
        } else {
            *link = copy->next;
            copy->next = *taken;
            *taken = copy;
        }
    }
}

static void dismiss_stand_ins(void)
{
    for (layer_entry entry = {0}; layer_next(LAYER_STAND_IN, &entry);)
        if (!is_capturing(entry.value) && layer_forget(LAYER_STAND_IN, entry.key, &entry))
            (void)weir_stream_destroy_async(entry.value);
}

cudaError_t layer_capture_end(weir_stream stream, weir_graph *graph, layer_pageable_copy **taken)
{
    enum cudaStreamCaptureStatus before = layer_capture_status(stream);

    if (before == cudaStreamCaptureStatusNone)
        return layer_fail(cudaErrorIllegalState, "the stream is not capturing");
    pthread_mutex_lock(&copies_lock);
    cudaError_t error = layer_error(weir_graph_end(stream, graph));
    take_copies(taken);
    pthread_mutex_unlock(&copies_lock);
    if (is_capturing(stream))
        return layer_fail(cudaErrorStreamCaptureUnmatched, "the capture began in another stream");
    dismiss_stand_ins();
    captures--;
    if (before == cudaStreamCaptureStatusInvalidated)
        return layer_fail(cudaErrorStreamCaptureInvalidated, "the capture refused an earlier call");
    return error == cudaErrorInvalidValue ? cudaErrorStreamCaptureUnjoined : error;
}
