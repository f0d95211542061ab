/* Streams and events. A cudaStream_t is the host backend's native stream, so that it can be passed
 * to and from weir's own calls as on a GPU. A cudaEvent_t is a weir_event. */
#include "runtime_layer/capture.h"
#include "runtime_layer/registry.h"

#include <stdlib.h>

enum { GREATEST_PRIORITY = -1 };

void weir_runtime_lend_stream(cudaStream_t native, void *stream)
{
    /* Without memory for this, the stream is wrapped when it is used. */
    (void)layer_remember((layer_entry){LAYER_FOREIGN_STREAM, native, stream, .device = WEIR_HOST});
}

static cudaError_t wrap(cudaStream_t native, layer_entry *entry)
{
    weir_stream wrapper;
    int devices;

    TRY(layer_GetDeviceCount(&devices));
    for (int device = 0; device < devices; device++) {
        if (weir_stream_wrap(device, native, 0, &wrapper) == WEIR_OK) {
            *entry = (layer_entry){LAYER_FOREIGN_STREAM, native, wrapper, .device = device};
            return layer_remember(*entry);
        }
    }
    return layer_fail(cudaErrorInvalidResourceHandle, "the stream is not a live one");
}

static cudaError_t find(cudaStream_t native, layer_entry *entry)
{
    *entry = (layer_entry){0};
    if (native == cudaStreamPerThread || (native == NULL && layer_zero_is_per_thread())) {
        weir_stream own;

        TRY(layer_GetDevice(&entry->device));
        TRY_WEIR(weir_stream_per_thread(entry->device, &own));
        entry->value = own;
    } else if (native != NULL && native != cudaStreamLegacy &&
               !layer_recall(LAYER_STREAM, native, entry) &&
               !layer_recall(LAYER_FOREIGN_STREAM, native, entry)) {
        return wrap(native, entry);
    }
    return cudaSuccess;
}

cudaError_t layer_stream(cudaStream_t native, weir_stream *stream)
{
    layer_entry entry;

    TRY(find(native, &entry));
    *stream = entry.value;
    return layer_capture_redirect(stream);
}

cudaError_t layer_StreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority)
{
    layer_entry entry = {LAYER_STREAM, .flags = flags,
                         .priority = priority < 0 ? GREATEST_PRIORITY : 0};
    weir_stream made;
    void *native = NULL;

    REQUIRE(stream != NULL && flags <= cudaStreamNonBlocking);
    TRY(layer_GetDevice(&entry.device));
    TRY_WEIR(weir_stream_create(entry.device,
                                (flags != 0 ? WEIR_STREAM_NONBLOCKING : 0U) |
                                    (priority < 0 ? WEIR_STREAM_HIGH_PRIORITY : 0U),
                                &made));
    cudaError_t error = layer_error(weir_stream_native(made, &native));
    entry.key = native;
    entry.value = made;
    if (error == cudaSuccess)
        error = layer_remember(entry);
    if (error == cudaSuccess)
        *stream = native;
    else
        (void)weir_stream_destroy(made);
    return error;
}

cudaError_t layer_StreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    return layer_StreamCreateWithPriority(stream, flags, 0);
}

cudaError_t layer_StreamCreate(cudaStream_t *stream)
{
    return layer_StreamCreateWithPriority(stream, 0, 0);
}

cudaError_t layer_DeviceGetStreamPriorityRange(int *least, int *greatest)
{
    if (least != NULL)
        *least = 0;
    if (greatest != NULL)
        *greatest = GREATEST_PRIORITY;
    return cudaSuccess;
}

cudaError_t layer_StreamGetFlags(cudaStream_t stream, unsigned *flags)
{
    layer_entry entry;

    REQUIRE(flags != NULL);
    TRY(find(stream, &entry));
    *flags = entry.flags;
    return cudaSuccess;
}

cudaError_t layer_StreamGetPriority(cudaStream_t stream, int *priority)
{
    layer_entry entry;

    REQUIRE(priority != NULL);
    TRY(find(stream, &entry));
    *priority = entry.priority;
    return cudaSuccess;
}

cudaError_t layer_StreamDestroy(cudaStream_t stream)
{
    layer_entry entry;

    if (!layer_forget(LAYER_STREAM, stream, &entry))
        return layer_fail(cudaErrorInvalidResourceHandle,
                          "the stream is not a live one that this runtime made");
    return layer_error(weir_stream_destroy_async(entry.value));
}

cudaError_t layer_StreamSynchronize(cudaStream_t stream)
{
    weir_stream found;

    TRY(layer_stream(stream, &found));
    return layer_error(weir_stream_sync(found));
}

cudaError_t layer_StreamQuery(cudaStream_t stream)
{
    weir_stream found;
    bool done;

    TRY(layer_stream(stream, &found));
    TRY_WEIR(weir_stream_query(found, &done));
    return done ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t layer_StreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    weir_stream found;

    REQUIRE(flags == 0);
    TRY(layer_stream(stream, &found));
    cudaError_t error = layer_error(weir_stream_wait_event(found, (weir_event)event));
    if (error != cudaSuccess && layer_capture_join(found, (weir_event)event) == cudaSuccess)
        return cudaSuccess;
    return error;
}

cudaError_t layer_LaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data)
{
    weir_stream found;

    TRY(layer_stream(stream, &found));
    return layer_error(weir_stream_callback(found, function, data));
}

typedef struct callback {
    cudaStreamCallback_t function;
    cudaStream_t stream;
    void *data;
} callback;

static void run_callback(void *pending)
{
    callback due = *(callback *)pending;

    free(pending);
    due.function(due.stream, cudaSuccess, due.data);
}

cudaError_t layer_StreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void *data,
                                    unsigned flags)
{
    weir_stream found;

    REQUIRE(function != NULL && flags == 0);
    TRY(layer_stream(stream, &found));
    if (layer_capture_status(found) != cudaStreamCaptureStatusNone)
        return layer_fail(cudaErrorStreamCaptureUnsupported, "a graph takes only host functions");
    callback *pending = malloc(sizeof(*pending));
    if (pending == NULL)
        return cudaErrorMemoryAllocation;
    *pending = (callback){function, stream, data};
    weir_status status = weir_stream_callback(found, run_callback, pending);
    if (status != WEIR_OK)
        free(pending);
    return layer_error(status);
}

cudaError_t layer_EventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    weir_event made;
    int device;

    REQUIRE(event != NULL && flags <= (cudaEventBlockingSync | cudaEventDisableTiming));
    TRY(layer_GetDevice(&device));
    TRY_WEIR(weir_event_create((flags & cudaEventDisableTiming ? 0U : WEIR_EVENT_TIMING) |
                                   (flags & cudaEventBlockingSync ? WEIR_EVENT_SLEEP : 0U),
                               &made));
    cudaError_t error = layer_remember((layer_entry){LAYER_EVENT, made, made, .device = device});
    if (error == cudaSuccess)
        *event = (cudaEvent_t)made;
    else
        (void)weir_event_destroy(made);
    return error;
}

cudaError_t layer_EventCreate(cudaEvent_t *event)
{
    return layer_EventCreateWithFlags(event, 0);
}

cudaError_t layer_EventDestroy(cudaEvent_t event)
{
    layer_entry entry;

    if (!layer_forget(LAYER_EVENT, event, &entry))
        return layer_fail(cudaErrorInvalidResourceHandle, "the event is not a live one");
    return layer_error(weir_event_destroy(entry.value));
}

cudaError_t layer_EventRecord(cudaEvent_t event, cudaStream_t stream)
{
    weir_stream found;

    TRY(layer_stream(stream, &found));
    return layer_error(weir_event_record((weir_event)event, found));
}

cudaError_t layer_EventSynchronize(cudaEvent_t event)
{
    return layer_error(weir_event_sync((weir_event)event));
}

cudaError_t layer_EventQuery(cudaEvent_t event)
{
    bool done;

    TRY_WEIR(weir_event_query((weir_event)event, &done));
    return done ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t layer_EventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t stop)
{
    double elapsed = 0;

    REQUIRE(milliseconds != NULL);
    cudaError_t error =
        layer_error(weir_event_elapsed((weir_event)start, (weir_event)stop, &elapsed));
    if (error == cudaSuccess)
        *milliseconds = (float)elapsed;
    return error == cudaErrorInvalidValue ? cudaErrorInvalidResourceHandle : error;
}
