/* Device memory that other processes open. An export moves a block's bytes to a shared segment. */
#include "sim.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

typedef struct ipc_handle {
    int segment, device;
    pid_t exporter;
    size_t size;
} ipc_handle;

static void move_to_segment(sim_block *block)
{
    while (block->users > 0)
        sim_await_progress();
    block->segment = shmget(IPC_PRIVATE, block->size, IPC_CREAT | 0600);

    char *bytes = shmat(block->segment, NULL, 0);
    if (bytes == MAP_FAILED)
        sim_trap("the double cannot share %zu bytes", block->size);
    shmctl(block->segment, IPC_RMID, NULL);
    memcpy(bytes, block->bytes, block->size);
    munmap(block->bytes, block->size);
    block->bytes = bytes;
    block->exported = true;
}

/* A pointer inside a block gives the handle of all of it. */
int sim_ipc_export(void *handle_out, const void *ptr)
{
    sim_block *block = sim_block_at(ptr);
    sim_context *context;

    SIM_TRY(sim_context_get(&context));
    if (!block || block->kind != SIM_DEVICE || block->in_module || block->imported)
        return SIM_INVALID_VALUE;
    if (block->exported && sim_is_amd())
        sim_trap("%p is exported again, and ROCm leaks at each export", ptr);
    if (!block->exported)
        move_to_segment(block);

    ipc_handle handle = {block->segment, block->context->device, getpid(), block->size};
    memset(handle_out, 0, SIM_IPC_HANDLE_BYTES);
    memcpy(handle_out, &handle, sizeof(handle));
    return SIM_OK;
}

int sim_ipc_open(void *ptr_out, const void *handle_bytes)
{
    ipc_handle handle;
    sim_context *context;

    memcpy(&handle, handle_bytes, sizeof(handle));
    SIM_TRY(sim_context_get(&context));
    if (handle.exporter == getpid())
        return SIM_INVALID_CONTEXT;
    if (handle.device != context->device && !sim.has_peers)
        return SIM_PEER_UNSUPPORTED;
    if (sim_block_imported(handle.segment, context))
        sim_trap("a handle is opened twice, which ROCm does not count reliably");

    char *bytes = shmat(handle.segment, NULL, 0);
    if (bytes == MAP_FAILED)
        return SIM_INVALID_VALUE;
    return SIM_ANSWER((void **)ptr_out,
                      sim_block_import(context, handle.segment, bytes, handle.size));
}

int sim_ipc_close(void *ptr)
{
    sim_block *block = sim_block_at(ptr);

    if (!block || !block->imported || block->base != ptr)
        return SIM_INVALID_VALUE;
    SIM_TRY(sim_drain(block->context));
    sim_block_release(block);
    return SIM_OK;
}

bool sim_ipc_is_open_elsewhere(const sim_block *block)
{
    struct shmid_ds segment;

    return block->exported && shmctl(block->segment, IPC_STAT, &segment) == 0 &&
           segment.shm_nattch > 1;
}
