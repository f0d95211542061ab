#include "common/runtime/layer.h"

#include "common/base/env.h"
#include "common/base/error.h"
#include "common/copy/builtin.h"
#include "common/copy/copier.h"
#include "common/copy/cpu.h"
#include "common/copy/detour.h"

#include <stdlib.h>

static wr_forced forced;

static weir_status configure(void)
{
    static const char *const routes[] = {"auto", "vendor", "kernel", "staged", NULL};
    int route = WR_FORCE_NOTHING;

    WR_TRY(wr_env_word("WEIR_COPY_ROUTE", routes, &route));
    forced = (wr_forced)route;
    return wr_cpu_configure();
}

static weir_status open_device(wr_device *device)
{
    wr_device_copier *copier = calloc(1, sizeof(*copier));

    if (!copier)
        return wr_fail_memory("a device's copy engine");
    copier->traits = (wr_traits){.device = device->index,
                                 .is_gpu = wr_active->is_gpu,
                                 .is_amd = wr_active->is_amd,
                                 .has_copy3d = wr_active->copy3d != NULL,
                                 .forced = forced};
    if (wr_active->prompt_upload_bytes != NULL && forced != WR_FORCE_STAGED)
        copier->traits.prompt_upload_bytes = wr_active->prompt_upload_bytes(device->index);
    pthread_mutex_init(&copier->helpers_lock, NULL);
    device->copier = copier;
    wr_builtin_load(device);
    return WEIR_OK;
}

static void close_device(wr_device *device)
{
    wr_detours_close(device);
    wr_builtin_unload(device);
    for (size_t i = 0; i < WR_REPEATS; i++)
        free(atomic_load(&device->copier->repeats[i]));
    pthread_mutex_destroy(&device->copier->helpers_lock);
    free(device->copier);
    device->copier = NULL;
}

const wr_layer wr_copy_layer = {
    .configure = configure,
    .open_device = open_device,
    .close_device = close_device,
    .stop = wr_cpu_stop,
};
