#include "common/base/segment.h"

#include "common/base/error.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

static weir_status fail_for_room(void)
{
    return wr_fail(WEIR_ERR_OUT_OF_MEMORY,
                   "no room for shared memory (see kernel.shmmni and kernel.shmall): %s",
                   strerror(errno));
}

static weir_status fail_to_map(void)
{
    if (errno == EACCES)
        return wr_fail(WEIR_ERR_NOT_PERMITTED, "the memory is another user's");
    if (errno == ENOMEM)
        return fail_for_room();
    return wr_fail(WEIR_ERR_INVALID_VALUE,
                   "the memory has been freed, or its process has ended or is on another node");
}

static weir_status attach(int id, size_t size, void **ptr)
{
    *ptr = shmat(id, NULL, 0);
    if (*ptr == MAP_FAILED)
        return fail_to_map();
    (void)madvise(*ptr, size, MADV_DONTFORK); /* a child would count as a user */
    return WEIR_OK;
}

weir_status wr_segment_create(size_t size, int *id, void **ptr)
{
    *id = shmget(IPC_PRIVATE, size, IPC_CREAT | 0600);
    if (*id < 0)
        return fail_for_room();

    weir_status status = attach(*id, size, ptr);
    /* Linux still lets others map it, for as long as somebody has it mapped. */
    (void)shmctl(*id, IPC_RMID, NULL);
    return status;
}

weir_status wr_segment_map(int id, size_t size, void **ptr)
{
    struct shmid_ds segment;

    if (shmctl(id, IPC_STAT, &segment) != 0)
        return fail_to_map();
    /* The maker's number is 0 if it is in a namespace that this process cannot see. */
    bool orphaned = segment.shm_cpid > 0 && kill(segment.shm_cpid, 0) != 0 && errno == ESRCH;
    if (segment.shm_segsz == size && !orphaned && segment.shm_perm.cuid == geteuid())
        return attach(id, size, ptr);
    errno = segment.shm_segsz == size && !orphaned ? EACCES : EINVAL;
    return fail_to_map();
}

weir_status wr_segment_map_over(int id, void *ptr)
{
    return shmat(id, ptr, SHM_REMAP) == ptr ? WEIR_OK : fail_for_room();
}

void wr_segment_unmap(void *ptr)
{
    (void)shmdt(ptr);
}

bool wr_segment_is_shared(int id)
{
    struct shmid_ds segment;

    return shmctl(id, IPC_STAT, &segment) == 0 && segment.shm_nattch > 1;
}
