/* What libweir and a compiled module know of each other. Both sides are built from this text, the
 * module's as C++ with no system header.
 *
 * Stored images outlive releases, so nothing here changes its meaning: constants and the members of
 * structures are only added, at the end. A module tells how large each structure was when it was
 * built, and libweir takes zero for the members that it lacks. */
#ifndef WR_DEVICE_LIBRARY_HOST_ABI_H
#define WR_DEVICE_LIBRARY_HOST_ABI_H

typedef struct wr_abi_parameter {
    unsigned size, alignment;
} wr_abi_parameter;

typedef struct wr_abi_kernel {
    void (*address)(void);
    void (*invoke)(void *const *args); /* runs one thread */
    /* One more follows them, whose size is that of this structure, or 0 if it ends with
     * `launch_bound`. Each kernel tells its own, since a module may link objects of any release. */
    const wr_abi_parameter *parameters;
    unsigned parameter_count;
    unsigned launch_bound; /* 0 if there is none */
    /* Optional. Runs a block's threads in order, and returns after one that leaves `*stop` set. */
    void (*run_block)(void *const *args, const int *stop);
    unsigned flags;
} wr_abi_kernel;

enum {
    /* The sizes of warp that it suits: 32 lanes, 64 or both. With neither, it gets 32 anywhere. */
    WR_ABI_NARROW_WARPS = 1,
    WR_ABI_WIDE_WARPS = 2,
    /* It tells of all that orders its accesses, so it can be checked for flaws within. */
    WR_ABI_INSPECTABLE = 4
};

/* A function, a loop or a branch that a thread is in, and how far it has come there. */
typedef struct wr_abi_scope {
    struct wr_abi_scope *outer;
    unsigned position, round;
} wr_abi_scope;

/* The calling thread's threadIdx, blockIdx, blockDim and gridDim, each of three numbers. */
typedef struct wr_abi_place {
    unsigned *thread, *block, *block_size, *grid_size;
    const wr_abi_scope **scope; /* the innermost, or NULL */
} wr_abi_place;

/* What a lane gets from the values that its group offered. */
enum {
    WR_ABI_SHUFFLE, /* the value of one lane */
    WR_ABI_BALLOT,  /* the lanes whose value is not 0 */
    WR_ABI_MATCH,   /* the lanes whose value is its own */
    WR_ABI_SAME,    /* the group if all values are equal, else 0 */
    WR_ABI_ADD,
    WR_ABI_MIN, /* of signed values */
    WR_ABI_MAX,
    WR_ABI_AND,
    WR_ABI_OR,
    WR_ABI_XOR,
    WR_ABI_ACTIVE, /* the group */
    /* Added to one of those when the call has no mask. `warp` then takes its source line for the
     * mask, and `wide_warp` takes it in the operation, from this bit on. */
    WR_ABI_UNMASKED = 16,
    WR_ABI_LINE_SHIFT = 8
};

enum {
    WR_ABI_READ,
    WR_ABI_WRITE,
    WR_ABI_ATOMIC_READ,
    WR_ABI_UPDATE,
    WR_ABI_VOLATILE_READ,
    WR_ABI_VOLATILE_WRITE
};

typedef struct wr_abi_services {
    unsigned (*barrier)(int vote); /* returns how many threads voted */
    unsigned long long (*warp)(unsigned operation, unsigned mask, unsigned long long value,
                               unsigned source_lane);
    void (*pause)(void);
    /* Does not return. `condition` is that of a failed assertion, or NULL for a trap. */
    void (*fault)(const char *condition, const char *file, unsigned line, const char *function);
    int (*print)(const char *format, __builtin_va_list arguments);
    void *(*allocate)(__SIZE_TYPE__ size);
    void (*release)(void *ptr);
    unsigned long long (*clock)(void);
    /* Called before an access, from the code at `site`. Does not return if it is refused. */
    void (*touch)(const volatile void *address, __SIZE_TYPE__ size, unsigned kind,
                  const void *site);
    __PTRDIFF_TYPE__ zero;

    unsigned long long (*barrier_at)(int vote, unsigned line, const void *site);
    void (*grid_barrier)(unsigned line, const void *site);
    unsigned long long (*wide_warp)(unsigned operation, unsigned long long mask,
                                    unsigned long long value, unsigned source_lane);
    void *(*allocate_aligned)(__SIZE_TYPE__ size, __SIZE_TYPE__ alignment);
    /* These four are for the checker. The second may not return. */
    void (*fence)(void);
    void (*misaligned)(const void *address, __SIZE_TYPE__ alignment, int writes, const char *type,
                       const void *site);
    void (*bad_cast)(const char *type, const void *site);
    void (*bad_mask)(unsigned long long mask, const void *site);
} wr_abi_services;

/* The size of the symbol __weir_module is that of this structure. */
typedef struct wr_abi_module {
    const wr_abi_kernel *const *kernels, *const *kernels_end; /* with NULL entries among them */
    wr_abi_services *services;                                /* for libweir to fill */
    void (*locate)(wr_abi_place *place);
    __SIZE_TYPE__ services_size; /* 0 if they end with `zero` */
} wr_abi_module;

#endif
