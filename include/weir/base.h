/* The handles that the other headers share. */
#ifndef WEIR_BASE_H
#define WEIR_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define WEIR_API __attribute__((visibility("default")))
#else
#define WEIR_API
#endif

/* Handles are tokens, not addresses: they can be copied and compared, but not dereferenced or cast
 * to a vendor's type. A NULL weir_stream means the null stream of the current device. */
typedef struct weir_stream_handle *weir_stream;
typedef struct weir_event_handle *weir_event;
typedef struct weir_module_handle *weir_module;
typedef struct weir_kernel_handle *weir_kernel;
typedef struct weir_graph_handle *weir_graph;

/** Names main memory where a call asks for a device number. */
#define WEIR_HOST (-1)

#endif
