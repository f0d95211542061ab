/* What libweir and a compiled module know of each other. Both sides are built from this text, the
 * module's as C++ with no system header. Any change needs a new WR_HOST_IMAGE_VERSION. */
#ifndef WR_DEVICE_LIBRARY_HOST_ABI_H
#define WR_DEVICE_LIBRARY_HOST_ABI_H

#if defined(__x86_64__) && defined(__LP64__)
#define WR_ABI_THREAD_POINTER(result) __asm__("mov %%fs:0, %0" : "=r"(result))
#elif defined(__aarch64__)
#define WR_ABI_THREAD_POINTER(result) __asm__("mrs %0, tpidr_el0" : "=r"(result))
#endif

typedef struct wr_abi_parameter {
    unsigned size, alignment;
} wr_abi_parameter;

typedef struct wr_abi_kernel {
    void (*address)(void);
    void (*invoke)(void *const *args); /* runs one thread */
    const wr_abi_parameter *parameters;
    unsigned parameter_count;
    unsigned launch_bound; /* 0 if there is none */
} wr_abi_kernel;

/* The calling thread's threadIdx, blockIdx, blockDim and gridDim, each of three numbers. */
typedef struct wr_abi_place {
    unsigned *thread, *block, *block_size, *grid_size;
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
    /* Added to one of those when the call has no mask, and gives its source line instead. */
    WR_ABI_UNMASKED = 16
};

enum { WR_ABI_READ, WR_ABI_WRITE, WR_ABI_ATOMIC_READ, WR_ABI_UPDATE, WR_ABI_ACCESS_KINDS };

/* A chunk is as many bytes as one page of bits covers. */
enum { WR_ABI_CHUNK_SHIFT = 15, WR_ABI_SITES = 256 };

/* Where accesses are recorded. Both are offset so that an address finds its own: the bit for its
 * byte at `bits + (address >> 3)`, and its chunk's flag at `used + (address >>
 * WR_ABI_CHUNK_SHIFT)`. */
typedef struct wr_abi_marks {
    __UINTPTR_TYPE__ bits, used;
} wr_abi_marks;

/* The memory that one instruction touched last, which is nearly always what it touches next. */
typedef struct wr_abi_site {
    __UINTPTR_TYPE__ begin, end;
    __UINTPTR_TYPE__ run, run_end; /* bytes within it that are touched, but not yet marked */
    wr_abi_marks marks;            /* zero for memory that is not reported */
    __UINTPTR_TYPE__ padding[2];
} wr_abi_site;

/* Finds the site of the code at an address, in a table for all kinds. Calls to hooks are at least 8
 * bytes apart. */
#define WR_ABI_SITE(kind, code)                                                                    \
    ((kind)*WR_ABI_SITES + ((__UINTPTR_TYPE__)(code) >> 3) % WR_ABI_SITES)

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
    /* How far from the thread pointer each thread's pointer to its table of sites is, or 0. With it
     * a module records the usual access by itself. That pointer is NULL outside a launch. */
    __PTRDIFF_TYPE__ sites_offset;
} wr_abi_services;

typedef struct wr_abi_module {
    const wr_abi_kernel *const *kernels, *const *kernels_end; /* with NULL entries among them */
    wr_abi_services *services;                                /* for libweir to fill */
    void (*locate)(wr_abi_place *place);
} wr_abi_module;

#endif
