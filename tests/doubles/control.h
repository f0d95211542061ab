/* How a test steers a double and sees what it did. Each double exports `double_control`.
 *
 * For a whole run, WEIR_DOUBLE holds words that change the defaults: no-peers, rocm7. */
#ifndef WEIR_DOUBLES_CONTROL_H
#define WEIR_DOUBLES_CONTROL_H

#include <stdbool.h>
#include <stddef.h>

enum { DOUBLE_DEVICES = 2, DOUBLE_GLOBAL_BYTES = 256, DOUBLE_MAX_FUNCTIONS = 128 };

/* A double does not run a kernel; it reads these properties from the kernel's name. */
#define DOUBLE_FAULTING_KERNEL "fault"
#define DOUBLE_BOUNDED_KERNEL "bounded" /* takes blocks of up to DOUBLE_BOUNDED_THREADS */
enum { DOUBLE_BOUNDED_THREADS = 128, DOUBLE_REGISTERS = 32, DOUBLE_STATIC_SHARED_BYTES = 1024 };

struct double_launch {
    int device;
    unsigned grid[3], block[3], shared_bytes;
    int priority; /* as a launch attribute */
    void *stream;
    void **args;
    bool cooperative;
};

struct double_control {
    /* Set these before the library starts. */
    int version; /* as the library reports it */
    int rocm;    /* the ROCm whose behaviour it has, 100 * major + minor; 0 for CUDA */
    int devices;
    int start_error;
    int compute_mode;
    int fault_code; /* what a faulting kernel leaves */
    bool is_stub;
    bool has_peers;
    bool lacks_cooperation; /* on AMD: no cooperative launch */
    bool queries_wait;      /* for the work, so that polling takes one call */

    /* The `fail_at`th call from now fails with `fail_with`, and does nothing. With `fail_only`,
     * only calls whose names start with it count. */
    long fail_at;
    int fail_with;
    const char *fail_only;

    const char *failed_call;
    const char *called[DOUBLE_MAX_FUNCTIONS]; /* each name once; ends with NULL */
    long live_objects;  /* streams, events, allocations, modules, graphs, retains of a context */
    long live_programs; /* of the compiler and the linker */
    long refused_releases;
    long launches, graph_launches;
    long peer_copies; /* straight from one device to another */
    struct double_launch last_launch;
    bool was_used[DOUBLE_DEVICES]; /* it has had a context, or on AMD a queue or memory */

    /* The calling thread's state, read without a call: -1 if it has no context. */
    int (*current_device)(void);
    int (*unread_error)(void);
    /* Traps if the calling thread has an error in HIP's slot, or a CUDA context left pushed. */
    void (*check_thread)(void);
};

struct double_control *double_control(void);

#endif
