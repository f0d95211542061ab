/* Fresh memory is filled with poison, since a GPU's is not zeroed. */
#include "host/memory.h"

#include "common/base/array.h"
#include "common/base/env.h"
#include "common/base/error.h"
#include "common/base/file.h"
#include "common/base/poison.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* From this size on, memory is private copies of one file of poison, laid side by side like tiles,
 * and takes no room until it is written. Each tile costs one of the 65,530 mappings that Linux
 * allows, so the file grows with the memory that it covers. */
#define TILED_BYTES (4 * WR_MIB)

enum { USUAL_TILES = 8192, MOST_TILES = 32768 };

enum { QUARANTINED_RANGES = 4096 };

/* A hole between two allocations costs a mapping too. So among very many allocations, a freed one
 * of a few pages gives back its memory but keeps its addresses, for the next of its size. */
enum { CROWD = 16384, SPARE_PAGES = 64 };

typedef struct range {
    void *base;
    size_t size;
} range;

static size_t capacity;
static _Atomic(size_t) allocated[WR_MAX_DEVICES];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int poison_file = -1;
static size_t tile_bytes; /* the file's size */
static _Atomic(size_t) mapped_total, live_count;
static WR_ARRAY(void *) spares[SPARE_PAGES]; /* by their number of pages */

/* Under the checker, freed ranges stay reserved and unreadable for a while, so that a late use
 * cannot be taken for a use of something new. */
static bool quarantines;
static range quarantine[QUARANTINED_RANGES];
static size_t quarantine_next;

static size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static size_t physical_bytes(void)
{
    return (size_t)sysconf(_SC_PHYS_PAGES) * page_bytes();
}

weir_status wr_host_memory_start(void)
{
    capacity = wr_round_up(physical_bytes() / 2, WR_MIB);
    quarantines = wr_env_text("WEIR_CHECK") != NULL && !wr_env_is_off("WEIR_CHECK");
    return wr_env_bytes("WEIR_HOST_MEMORY", &capacity);
}

static void unmap(range old)
{
    if (old.base != NULL)
        (void)munmap(old.base, old.size);
}

static bool wipe(range old, int protection)
{
    return mmap(old.base, old.size, protection,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0) == old.base;
}

static void release(range old)
{
    size_t pages = old.size / page_bytes();
    bool kept = old.base != NULL && pages < SPARE_PAGES && atomic_load(&live_count) > CROWD &&
                wipe(old, PROT_READ | PROT_WRITE);

    pthread_mutex_lock(&lock);
    kept = kept && WR_ARRAY_ADD(&spares[pages], old.base);
    pthread_mutex_unlock(&lock);
    if (!kept)
        unmap(old);
}

/* MAP_FAILED if there is no room. */
static char *reserve(size_t size)
{
    size_t pages = size / page_bytes();
    char *spare = NULL;

    pthread_mutex_lock(&lock);
    if (pages < SPARE_PAGES && spares[pages].count != 0)
        spare = spares[pages].items[--spares[pages].count];
    pthread_mutex_unlock(&lock);
    return spare != NULL ? spare
                         : mmap(NULL, size, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

void wr_host_memory_stop(void)
{
    for (size_t pages = 0; pages < SPARE_PAGES; pages++) {
        while (spares[pages].count != 0)
            unmap((range){spares[pages].items[--spares[pages].count], pages * page_bytes()});
        free(spares[pages].items);
    }
    memset(spares, 0, sizeof(spares));
    for (size_t i = 0; i < QUARANTINED_RANGES && quarantines; i++) {
        unmap(quarantine[i]);
        quarantine[i] = (range){NULL, 0};
    }
    if (poison_file >= 0)
        (void)close(poison_file);
    poison_file = -1;
    tile_bytes = 0;
}

weir_status wr_host_device_memory(int device, size_t *free_bytes, size_t *total_bytes)
{
    *total_bytes = capacity;
    *free_bytes = capacity - atomic_load(&allocated[device]);
    return WEIR_OK;
}

static void grow_tile(size_t size)
{
    if (poison_file < 0)
        poison_file = wr_file_avoid_standard(memfd_create("weir-device-memory", MFD_CLOEXEC));

    char *bytes = ftruncate(poison_file, (off_t)size) == 0
                      ? mmap(NULL, size, PROT_WRITE, MAP_SHARED, poison_file, 0)
                      : MAP_FAILED;
    if (bytes == MAP_FAILED)
        return;
    wr_poison(bytes + tile_bytes, size - tile_bytes);
    (void)munmap(bytes, size);
    tile_bytes = size;
}

/* The size of a tile when `total` bytes are mapped; 0 if the file cannot be made large enough. */
static size_t tile_for(size_t total)
{
    size_t wanted = TILED_BYTES;
    struct rlimit limit = {0};

    while (total / wanted > USUAL_TILES)
        wanted *= 2;
    /* Passing `ulimit -f` kills the process, even in a file that is only memory. */
    (void)getrlimit(RLIMIT_FSIZE, &limit);
    wanted = wr_min(wanted, limit.rlim_cur / page_bytes() * page_bytes());

    pthread_mutex_lock(&lock);
    if (wanted > tile_bytes && wanted <= physical_bytes() / 2)
        grow_tile(wanted);
    size_t tile = tile_bytes > total / MOST_TILES ? tile_bytes : 0;
    pthread_mutex_unlock(&lock);
    return tile;
}

static bool poison(char *base, size_t size, size_t total)
{
    size_t tile = size >= TILED_BYTES ? tile_for(total) : 0;

    if (tile == 0) {
        if (size >= TILED_BYTES && total > physical_bytes())
            return false;
        wr_poison(base, size);
        return true;
    }
    /* Offsets follow addresses, so that Linux joins neighbouring allocations into one mapping. */
    for (size_t done = 0, length; done < size; done += length) {
        size_t offset = (uintptr_t)(base + done) % tile;

        length = wr_min(size - done, tile - offset);
        if (mmap(base + done, length, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, poison_file, (off_t)offset) == MAP_FAILED)
            return false;
    }
    return true;
}

/* Each allocation has pages of its own and an unused one on either side, so that a small overrun
 * harms nothing. */
static range with_guards(char *base, size_t size)
{
    return (range){base - page_bytes(), wr_round_up(size, page_bytes()) + 2 * page_bytes()};
}

static void *take_memory(size_t size)
{
    size_t page = page_bytes(), pages = wr_round_up(size, page);
    char *start = reserve(pages + 2 * page);

    if (start == MAP_FAILED)
        return NULL;

    range all = with_guards(start + page, size);
    range filled = pages < TILED_BYTES ? (range){start + page, pages} : all;
    if (poison(filled.base, filled.size, atomic_fetch_add(&mapped_total, size) + size))
        return start + page;
    atomic_fetch_sub(&mapped_total, size);
    unmap(all);
    return NULL;
}

static bool claim(int device, size_t size)
{
    size_t before = atomic_load(&allocated[device]);

    while (size <= capacity - before)
        if (atomic_compare_exchange_weak(&allocated[device], &before, before + size))
            return true;
    return false;
}

weir_status wr_host_alloc(int device, weir_memory kind, size_t size, void **ptr)
{
    bool on_device = kind == WEIR_MEMORY_DEVICE;

    if (on_device && !claim(device, size))
        return wr_fail(WEIR_ERR_OUT_OF_MEMORY,
                       "the simulated device has %zu of %zu bytes free (see WEIR_HOST_MEMORY)",
                       capacity - atomic_load(&allocated[device]), capacity);

    void *base = on_device || size <= physical_bytes() ? take_memory(size) : NULL;
    if (base == NULL) {
        atomic_fetch_sub(&allocated[device], on_device ? size : 0);
        return wr_fail(WEIR_ERR_OUT_OF_MEMORY,
                       "the host has too little memory, or is at a limit (ulimit -v or -f, "
                       "vm.max_map_count)");
    }
    atomic_fetch_add(&live_count, 1);
    *ptr = base;
    return WEIR_OK;
}

weir_status wr_host_free(int device, weir_memory kind, void *ptr, size_t size)
{
    range freed = with_guards(ptr, size);

    if (kind == WEIR_MEMORY_DEVICE)
        atomic_fetch_sub(&allocated[device], size);
    atomic_fetch_sub(&mapped_total, size);
    atomic_fetch_sub(&live_count, 1);
    if (quarantines && wipe(freed, PROT_NONE)) {
        pthread_mutex_lock(&lock);
        range *oldest = &quarantine[quarantine_next++ % QUARANTINED_RANGES];
        range released = *oldest;
        *oldest = freed;
        freed = released;
        pthread_mutex_unlock(&lock);
    }
    release(freed);
    return WEIR_OK;
}

weir_status wr_host_register(int device, void *ptr, size_t size, void **device_ptr)
{
    size_t before = (uintptr_t)ptr % page_bytes();

    (void)device;
    /* With this flag it does nothing, but fails for pages that are not mapped, as a GPU would. */
    if (msync((char *)ptr - before, size + before, MS_ASYNC) != 0 && errno == ENOMEM)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "the %zu bytes at %p are not all mapped", size, ptr);
    *device_ptr = ptr;
    return WEIR_OK;
}
