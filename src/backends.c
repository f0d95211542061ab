/* The backends that configure chose. */
#include "common/backend.h"

#include <string.h>

extern const wr_backend wr_cuda_backend, wr_hip_backend, wr_host_backend;

const wr_backend *const wr_backends[] = {
#ifdef WEIR_WITH_CUDA
    &wr_cuda_backend,
#endif
#ifdef WEIR_WITH_HIP
    &wr_hip_backend,
#endif
#ifdef WEIR_WITH_HOST
    &wr_host_backend,
#endif
    NULL};

const wr_backend *wr_backend_ranked(size_t rank)
{
    const char *name = WEIR_BACKEND_ORDER;

    for (; rank > 0 && *name != '\0'; name++)
        rank -= *name == ',';
    for (size_t i = 0; wr_backends[i] != NULL; i++)
        if (strncmp(name, wr_backends[i]->name, strlen(wr_backends[i]->name)) == 0)
            return wr_backends[i];
    return NULL;
}
