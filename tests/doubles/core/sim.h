/* The simulated GPUs behind both doubles. What a vendor answers with an error code is answered so
 * here. What would crash, hang or corrupt on a real GPU is a trap, which aborts the test.
 *
 * One lock covers all state, and SIM_SERVE takes it. Functions return a vendor's code. */
#ifndef WEIR_DOUBLES_SIM_H
#define WEIR_DOUBLES_SIM_H

#include "tests/doubles/control.h"

#include <pthread.h>
#include <stdint.h>
#include <sys/queue.h>

/* CUDA and HIP give these the same numbers. */
enum {
    SIM_OK = 0,
    SIM_INVALID_VALUE = 1,
    SIM_OUT_OF_MEMORY = 2,
    SIM_NOT_INITIALIZED = 3,
    SIM_STUB_LIBRARY = 34,
    SIM_NO_DEVICE = 100,
    SIM_INVALID_DEVICE = 101,
    SIM_INVALID_IMAGE = 200,
    SIM_INVALID_CONTEXT = 201,
    SIM_PEER_UNSUPPORTED = 217,
    SIM_INVALID_HANDLE = 400,
    SIM_NOT_FOUND = 500,
    SIM_NOT_READY = 600,
    SIM_ILLEGAL_ADDRESS = 700,
    SIM_PEER_ALREADY_ENABLED = 704,
    SIM_CONTEXT_DESTROYED = 709,
    SIM_ALREADY_REGISTERED = 712,
    SIM_NOT_REGISTERED = 713,
    SIM_LAUNCH_FAILED = 719,
    SIM_GRID_TOO_LARGE = 720
};

/* LeakSanitizer can crash on thread-local storage that a loaded library allocates on demand. */
#define SIM_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#define SIM_DEVICE_BYTES ((size_t)6 << 30)

#define SIM_TRY(call)                                                                              \
    do {                                                                                           \
        int sim_code = (call);                                                                     \
        if (sim_code != SIM_OK)                                                                    \
            return sim_code;                                                                       \
    } while (0)

/* ---- call.c: the way into every entry point -------------------------------------------- */

typedef enum sim_call {
    SIM_BEFORE_START, /* works in a library that has not started */
    SIM_STARTS,
    SIM_ASKS, /* on CUDA, works with a faulted context current too */
    SIM_WORKS,
    SIM_RELEASES
} sim_call;

extern struct double_control sim;
extern pthread_mutex_t sim_lock;
extern int sim_refusal; /* why sim_enter said no */
extern SIM_THREAD_LOCAL int sim_last_error;
extern SIM_THREAD_LOCAL bool sim_in_callback;

static inline bool sim_is_amd(void)
{
    return sim.rocm != 0;
}

/* Each double defines this, to set `version` and `rocm`. */
void sim_identify(void);
bool sim_enter(const char *name, sim_call kind);
int sim_leave(int code);
__attribute__((format(printf, 1, 2))) _Noreturn void sim_trap(const char *format, ...);
void *sim_new(size_t size); /* zeroed; never NULL */
const char *sim_error_name(int code);

/* The whole body of an entry point. */
#define SIM_SERVE(kind, work) sim_leave(sim_enter(__func__, (kind)) ? (int)(work) : sim_refusal)
/* Work that only stores an answer. */
#define SIM_ANSWER(output, value) (*(output) = (value), SIM_OK)

/* ---- context.c ------------------------------------------------------------------------- */

/* Objects are never freed, so that a stale handle is always recognised. */
typedef enum sim_type { SIM_STREAM = 0x57e1, SIM_EVENT, SIM_MODULE, SIM_FUNCTION } sim_type;

typedef struct sim_object {
    sim_type type;
    bool destroyed;
    struct sim_context *context;
    struct sim_object *next;
} sim_object;

/* On AMD there are only the primary ones. */
typedef struct sim_context {
    int device;
    unsigned long long id; /* 0 unless it is alive */
    int retains;
    int fault; /* sticky; on AMD all contexts get it */
    bool reaches_peer;
    size_t limits[3];
    struct sim_stream *null_stream;
    struct sim_context *next;
} sim_context;

extern SIM_THREAD_LOCAL sim_context *sim_current;
extern SIM_THREAD_LOCAL int sim_pushed;

int sim_check_device(int device);
sim_context *sim_primary(int device);
sim_context *sim_context_new(int device);
void sim_context_start(sim_context *context);
/* Ends all that the context holds. Unless `on_purpose`, that still counts as live: as leaked. */
void sim_context_end(sim_context *context, bool on_purpose);
int sim_context_get(sim_context **context); /* the current one, for work */
int sim_current_device(void);
void sim_context_fault(sim_context *context);
int sim_can_reach(int device, int peer, int *can);
int sim_enable_peer(int peer);
int sim_limit_get(unsigned limit, size_t *value);
int sim_limit_set(unsigned limit, size_t value);
int sim_bus_id(int device, char *text, int size);
int sim_uuid(int device, char bytes[16]);

void *sim_object_new(sim_type type, size_t size, sim_context *context);
int sim_object_check(const void *handle, sim_type type);
void sim_object_destroy(sim_object *object);

/* ---- engine.c: the threads that do the streams' work ----------------------------------- */

/* Operations are numbered across all streams in the order of their calls. */
typedef struct sim_op {
    uint64_t number;
    /* It starts once this stream has done its operations up to `after_number`. */
    const struct sim_stream *after;
    uint64_t after_number;
    bool is_callback, is_record, takes_room;
    void (*run)(struct sim_op *op);    /* without the lock; may be NULL */
    void (*finish)(struct sim_op *op); /* with it; may be NULL */
    STAILQ_ENTRY(sim_op) in_stream;
} sim_op;

typedef struct sim_stream {
    sim_object object;
    bool nonblocking, running;
    unsigned room_taken;
    unsigned locking_waits; /* on AMD, other calls on it wait for these */
    struct sim_capture *capture;
    void *last_node;    /* of its capture */
    bool stays_spoiled; /* on AMD, from the end of a spoiled capture to the next begin */
    STAILQ_HEAD(, sim_op) ops;
    TAILQ_ENTRY(sim_stream) in_busy;
} sim_stream;

/* Where in a capture an event was last recorded; zero after a real record. */
typedef struct sim_capture_point {
    unsigned long long capture_id;
    void *node;
} sim_capture_point;

uint64_t sim_submit(sim_stream *stream, sim_op *op); /* frees `op` when it is done */
uint64_t sim_latest(void);
bool sim_reached(const sim_stream *stream, uint64_t number);
bool sim_all_reached(const sim_context *context, uint64_t number);
bool sim_holds_only_records(const sim_stream *stream);
/* As sim_reached, but the null stream covers the blocking streams. */
bool sim_covered(const sim_stream *stream, uint64_t number);
void sim_await_progress(void);
void sim_announce_progress(void);
int sim_await_stream(sim_stream *stream);
int sim_drain(const sim_context *context);

/* ---- stream.c: streams and events, by the vendor's handles ----------------------------- */

sim_stream *sim_stream_new(sim_context *context, bool nonblocking);
int sim_stream_find(void *handle, sim_stream **stream);
int sim_stream_for_work(void *handle, sim_stream **stream);
int sim_stream_create(void *handle_out, unsigned flags);
int sim_stream_destroy(void *handle);
int sim_stream_flags(void *handle, unsigned *flags);
int sim_stream_query(void *handle);
int sim_stream_sync(void *handle);
int sim_stream_wait(void *handle, void *event);
int sim_device_sync(void);

int sim_event_create(void *handle_out, bool timing);
int sim_event_destroy(void *handle);
int sim_event_record(void *handle, void *stream);
int sim_event_record_all(void *handle, const sim_context *context);
int sim_event_query(void *handle);
int sim_event_sync(void *handle);
int sim_event_elapsed(float *milliseconds, void *start, void *stop);

/* ---- memory.c -------------------------------------------------------------------------- */

typedef enum sim_memory { SIM_DEVICE, SIM_PINNED, SIM_MANAGED, SIM_REGISTERED } sim_memory;

/* The host cannot touch device memory at its address: its bytes are elsewhere. */
typedef struct sim_block {
    char *base;
    size_t size;
    char *bytes;
    char *device_base; /* differs from `base` for registered memory on AMD */
    sim_memory kind;
    sim_context *context;
    bool in_module; /* it counts as a part of that */
    bool exported, imported;
    int segment; /* that holds its bytes, if it is either */
    uint32_t id;
    unsigned users; /* pending operations */
    LIST_ENTRY(sim_block) in_all;
} sim_block;

sim_block *sim_block_at(const void *ptr); /* NULL for pageable memory */
void sim_block_release(sim_block *block);
sim_block *sim_block_imported(int segment, const sim_context *context);
void *sim_block_import(sim_context *context, int segment, char *bytes, size_t size);
size_t sim_blocks_release(const sim_context *context); /* gives their number */
int sim_alloc(sim_memory kind, size_t size, void *ptr_out);
int sim_free(void *ptr, bool as_host_memory);
int sim_register(void *ptr, size_t size);
int sim_unregister(void *ptr);
int sim_device_pointer(void *ptr_out, const void *host);
int sim_memory_info(size_t *free_bytes, size_t *total_bytes);

/* ---- ipc.c ----------------------------------------------------------------------------- */

enum { SIM_IPC_HANDLE_BYTES = 64 };

int sim_ipc_export(void *handle_out, const void *ptr);
int sim_ipc_open(void *ptr_out, const void *handle_bytes);
int sim_ipc_close(void *ptr);
bool sim_ipc_is_open_elsewhere(const sim_block *block);

/* ---- transfer.c ------------------------------------------------------------------------ */

typedef struct sim_side {
    const void *ptr;
    size_t pitch, slice;
} sim_side;

typedef struct sim_extent {
    size_t width, height, depth;
} sim_extent;

int sim_side_check(sim_side side, sim_extent extent);
int sim_copy(sim_side dst, sim_side src, sim_extent extent, void *stream);
int sim_copy_row(const void *dst, const void *src, size_t size, void *stream);
/* Repeats the low `value_size` bytes of `value`. The extent's width is in bytes. */
int sim_fill(sim_side dst, uint32_t value, size_t value_size, sim_extent extent, void *stream);
int sim_prefetch(const void *ptr, size_t size, int to_device, void *stream);

/* ---- module.c -------------------------------------------------------------------------- */

enum { SIM_UNIT_THREADS = 2048, SIM_BLOCK_THREADS = 1024 };
enum { SIM_AMD_UNITS = 104, SIM_CUDA_UNITS = 132 };

typedef struct sim_function {
    sim_object object;
    struct sim_module *module;
    bool faults, has_parameters;
    const char *parameters; /* the text after its name */
    unsigned max_threads, max_shared_bytes;
} sim_function;

size_t sim_shared_limit(void);
size_t sim_image_size(const void *image);
int sim_module_load(void *handle_out, const void *image);
int sim_module_unload(void *handle);
int sim_module_function(void *handle_out, void *handle, const char *name);
int sim_module_global(void *ptr_out, size_t *size, void *handle, const char *name);
int sim_function_attr(int *value, int attr, void *handle); /* both vendors number them alike */
int sim_occupancy(int *blocks, void *handle, int block_threads, size_t shared_bytes);
int sim_launch_check(void *handle, const struct double_launch *launch);
int sim_launch(void *handle, struct double_launch launch);

/* ---- compiler.c: NVRTC, hipRTC and the linkers ----------------------------------------- */

/* An image is an ELF file that holds the source, and a kernel or variable is a word in it. */
typedef struct sim_program {
    char *text;
    size_t text_size;
    const char *log;
    char *image;
    size_t image_size;
} sim_program;

enum { SIM_RTC_COMPILATION = 6 };

/* Finds a parameter in the text that follows a kernel's name. Each takes 4 or 8 bytes. */
bool sim_parameter(const char *list, size_t index, size_t *offset, size_t *size);

sim_program *sim_program_new(void);
void sim_program_add(sim_program *program, const void *text, size_t size);
bool sim_program_build(sim_program *program);
void sim_program_free(sim_program *program);

#endif
