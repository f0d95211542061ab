/* Graphs: record work once, and replay it for the price of one call. */
#ifndef WEIR_GRAPH_H
#define WEIR_GRAPH_H

#include "base.h"
#include "status.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Start recording the work that is enqueued on a stream, instead of running it.
 *
 * A recording holds launches, copies, fills, batches, callbacks, declared accesses, and the work
 * that other code puts on a non-blocking native stream. Another stream of the device joins it by
 * waiting for a recording stream or its event, and must be waited for again before the end. Pool
 * blocks must be freed within the recording; they belong to the graph, and keep their addresses.
 * Arguments, lists, patterns and pageable sources are read now, and all other memory at each
 * launch.
 *
 * What cannot be recorded is WEIR_ERR_NOT_PERMITTED, and leaves the recording usable: a pageable
 * destination, a deferred function, a graph's launch, a wait for work outside the recording, a free
 * of an outside block, and any call of this thread that would wait for the stream.
 *
 * @error WEIR_ERR_INVALID_VALUE It is the null stream, or a blocking stream that is wrapped or that
 * weir_stream_native() has given out.
 * @error WEIR_ERR_NOT_PERMITTED The stream is recording already, or is in the vendor's own capture.
 * @see weir_graph_end weir_graph_update
 */
WEIR_API weir_status weir_graph_begin(weir_stream stream);

/** End a recording, and make a graph of it.
 *
 * `graph` may be NULL, which discards the recording. Whatever the result, its streams then work as
 * before.
 *
 * @error WEIR_ERR_INVALID_VALUE No recording began in this stream, a stream that joined was not
 * waited for, or a pool block was not freed.
 * @error WEIR_ERR_NOT_PERMITTED Other code did something that the vendor cannot capture.
 * @see weir_graph_launch weir_graph_destroy
 */
WEIR_API weir_status weir_graph_end(weir_stream stream, weir_graph *graph);

/** End a recording, and make it the contents of an existing graph.
 *
 * This is how a time loop changes its step or swaps two arrays. Any contents work, and the same
 * kernels in the same order are cheap. Launches in flight keep the old contents, and so does the
 * graph after a failure. The errors are those of weir_graph_end(), and with a graph that is not
 * live or is of another device, the recording goes on.
 *
 * @see weir_graph_begin
 */
WEIR_API weir_status weir_graph_update(weir_stream stream, weir_graph graph);

/** Enqueue all of a graph's work as one step of any stream of its device.
 *
 * Launches of one graph run in turn, even in different streams.
 *
 * @error WEIR_ERR_INVALID_VALUE Memory of weir's that a recorded copy or fill names has been freed.
 * @error WEIR_ERR_INVALID_HANDLE A recorded kernel's module has been unloaded.
 * @error WEIR_ERR_INVALID_DEVICE The stream is of another device.
 * @see weir_graph_end
 */
WEIR_API weir_status weir_graph_launch(weir_graph graph, weir_stream stream);

/** Write a Graphviz picture of a graph's operations and their order.
 *
 * It shows the calls as they were recorded, before any are merged.
 *
 * @error WEIR_ERR_INVALID_VALUE The file cannot be written.
 * @error WEIR_ERR_INVALID_HANDLE A recorded kernel's module has been unloaded.
 */
WEIR_API weir_status weir_graph_write_dot(weir_graph graph, const char *path);

/** Destroy a graph without waiting.
 *
 * Launches in flight finish. The graph's pool blocks go back once they have, at a later end, update
 * or destroy of any graph, or at weir_device_sync(). NULL is accepted.
 */
WEIR_API weir_status weir_graph_destroy(weir_graph graph);

/** Find out whether a stream is recording a graph.
 *
 * A stream that has joined another's recording counts until that ends.
 */
WEIR_API weir_status weir_stream_recording(weir_stream stream, bool *recording);

#ifdef __cplusplus
}
#endif

#endif
