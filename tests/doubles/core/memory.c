/* Allocations and registered ranges. */
#include "sim.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { POISON = 0xd7, POISONED_BYTES = 16384, FRAGMENT_BYTES = 2 << 20, KEPT_FRAGMENTS = 64 };

static void *by_address;
static LIST_HEAD(, sim_block) blocks;
static size_t device_bytes[DOUBLE_DEVICES];

/* Ranges that overlap compare equal. */
static int compare(const void *left, const void *right)
{
    const sim_block *a = left;
    const sim_block *b = right;

    if ((uintptr_t)a->base < (uintptr_t)b->base)
        return (uintptr_t)b->base - (uintptr_t)a->base < a->size ? 0 : -1;
    return (uintptr_t)a->base - (uintptr_t)b->base < b->size ? 0 : 1;
}

static sim_block *overlapping(const void *ptr, size_t size)
{
    sim_block range = {.base = (char *)ptr, .size = size};
    sim_block **found = tfind(&range, &by_address, compare);

    return found ? *found : NULL;
}

sim_block *sim_block_at(const void *ptr)
{
    return overlapping(ptr, 1);
}

static char *map(size_t size, int protection, int sharing)
{
    void *pages = mmap(NULL, size, protection, sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (pages == MAP_FAILED)
        sim_trap("the double cannot map %zu bytes", size);
    return pages;
}

/* ROCm cuts small device blocks from a larger mapping of the GPU's file, which outlives them.
 * Shared memory stands for that file, since it too has an inode. */
static bool is_fragment(const sim_block *block)
{
    return sim_is_amd() && block->kind == SIM_DEVICE && block->size < FRAGMENT_BYTES &&
           !block->imported;
}

static void keep_readable(const sim_block *fragment)
{
    static sim_block kept[KEPT_FRAGMENTS];
    static size_t count;
    sim_block *oldest = &kept[count++ % KEPT_FRAGMENTS];

    if (oldest->base)
        munmap(oldest->base, oldest->size);
    *oldest = *fragment;
    mprotect(fragment->base, fragment->size, PROT_READ);
}

static void add(sim_block description)
{
    static uint32_t last_id;
    sim_block *block = sim_new(sizeof(*block));

    *block = description;
    block->id = ++last_id;
    sim_block **entry = tsearch(block, &by_address, compare);
    if (!entry || *entry != block)
        sim_trap("memory at %p was freed while it was registered", (void *)block->base);
    LIST_INSERT_HEAD(&blocks, block, in_all);
    sim.live_objects++;
}

static void discard(sim_block *block)
{
    if (block->users > 0)
        sim_trap("pending work still uses the memory at %p", (void *)block->base);
    if (sim_ipc_is_open_elsewhere(block))
        sim_trap("another process still has the memory at %p open", (void *)block->base);
    tdelete(block, &by_address, compare);
    LIST_REMOVE(block, in_all);
    if (block->kind == SIM_DEVICE && !block->imported)
        device_bytes[block->context->device] -= block->size;
    if (block->kind != SIM_REGISTERED)
        munmap(block->bytes, block->size);
    if (is_fragment(block))
        keep_readable(block);
    else if (block->device_base != block->bytes)
        munmap(block->device_base, block->size);
    free(block);
}

void sim_block_release(sim_block *block)
{
    sim.live_objects -= !block->in_module;
    discard(block);
}

sim_block *sim_block_imported(int segment, const sim_context *context)
{
    sim_block *block = LIST_FIRST(&blocks);

    while (block && !(block->imported && block->segment == segment && block->context == context))
        block = LIST_NEXT(block, in_all);
    return block;
}

void *sim_block_import(sim_context *context, int segment, char *bytes, size_t size)
{
    char *base = map(size, PROT_NONE, MAP_PRIVATE);

    add((sim_block){.base = base,
                    .size = size,
                    .bytes = bytes,
                    .device_base = base,
                    .kind = SIM_DEVICE,
                    .context = context,
                    .imported = true,
                    .segment = segment});
    return base;
}

size_t sim_blocks_release(const sim_context *context)
{
    size_t count = 0;

    for (sim_block *block = LIST_FIRST(&blocks), *next; block; block = next) {
        next = LIST_NEXT(block, in_all);
        if (block->context == context) {
            count += !block->in_module;
            discard(block);
        }
    }
    return count;
}

int sim_alloc(sim_memory kind, size_t size, void *ptr_out)
{
    sim_block block = {.size = size, .kind = kind};

    SIM_TRY(sim_context_get(&block.context));

    size_t *used = &device_bytes[block.context->device];
    if (size == 0 && (kind == SIM_MANAGED || (kind == SIM_DEVICE && !sim_is_amd())))
        return SIM_INVALID_VALUE;
    if (size > SIM_DEVICE_BYTES - (kind == SIM_DEVICE ? *used : 0))
        return SIM_OUT_OF_MEMORY;
    if (size > 0) {
        block.bytes = map(size, PROT_READ | PROT_WRITE, MAP_PRIVATE);
        block.base = block.bytes;
        if (kind == SIM_DEVICE)
            block.base = map(size, PROT_NONE, is_fragment(&block) ? MAP_SHARED : MAP_PRIVATE);
        block.device_base = block.base;
        memset(block.bytes, POISON, size < POISONED_BYTES ? size : POISONED_BYTES);
        *used += kind == SIM_DEVICE ? size : 0;
        add(block);
    }
    memcpy(ptr_out, &block.base, sizeof(block.base));
    return SIM_OK;
}

/* It waits for the owner's streams, and for no other device's. */
static int wait_and_release(sim_block *block, const void *ptr)
{
    if (block->base != ptr && sim_is_amd())
        sim_trap("%p is inside a range; HIP would release the whole of it", ptr);
    if (block->base != ptr)
        return SIM_INVALID_VALUE;
    SIM_TRY(sim_drain(block->context));
    if (sim_block_at(ptr) != block)
        sim_trap("two threads release %p", ptr);
    sim_block_release(block);
    return SIM_OK;
}

int sim_free(void *ptr, bool as_host_memory)
{
    sim_block *block = sim_block_at(ptr);

    if (!ptr)
        return SIM_OK;
    if (block && block->kind == SIM_REGISTERED && sim_is_amd())
        sim_trap("%p was registered, not allocated", ptr);
    if (!block || block->kind == SIM_REGISTERED || block->imported ||
        (!sim_is_amd() && as_host_memory != (block->kind == SIM_PINNED)))
        return SIM_INVALID_VALUE;
    return wait_and_release(block, ptr);
}

static bool is_mapped(const void *ptr, size_t size)
{
    uintptr_t into_page = (uintptr_t)ptr % (uintptr_t)sysconf(_SC_PAGESIZE);

    return msync((char *)ptr - into_page, size + into_page, MS_ASYNC) == 0;
}

int sim_register(void *ptr, size_t size)
{
    sim_block block = {.base = ptr, .size = size, .bytes = ptr, .kind = SIM_REGISTERED};

    SIM_TRY(sim_context_get(&block.context));
    if (!ptr || size == 0)
        return SIM_INVALID_VALUE;
    if (overlapping(ptr, size) && sim_is_amd() && sim.rocm < 700)
        sim_trap("the range overlaps a known one, which this ROCm does not check");
    if (overlapping(ptr, size))
        return SIM_ALREADY_REGISTERED;
    if (!is_mapped(ptr, size))
        return SIM_INVALID_VALUE;
    block.device_base = sim_is_amd() ? map(size, PROT_NONE, MAP_PRIVATE) : ptr;
    add(block);
    return SIM_OK;
}

int sim_unregister(void *ptr)
{
    sim_block *block = sim_block_at(ptr);

    if (block && block->kind != SIM_REGISTERED && sim_is_amd())
        sim_trap("%p was allocated, not registered", ptr);
    if (!block || block->kind != SIM_REGISTERED)
        return SIM_NOT_REGISTERED;
    return wait_and_release(block, ptr);
}

int sim_device_pointer(void *ptr_out, const void *host)
{
    const sim_block *block = sim_block_at(host);

    if (!block || block->kind == SIM_DEVICE)
        return SIM_INVALID_VALUE;

    char *address = block->device_base + ((const char *)host - block->base);
    memcpy(ptr_out, &address, sizeof(address));
    return SIM_OK;
}

int sim_memory_info(size_t *free_bytes, size_t *total_bytes)
{
    sim_context *context;

    SIM_TRY(sim_context_get(&context));
    *free_bytes = SIM_DEVICE_BYTES - device_bytes[context->device];
    return SIM_ANSWER(total_bytes, SIM_DEVICE_BYTES);
}
