#include "common/runtime/part.h"

#include "common/base/env.h"
#include "common/base/error.h"
#include "common/copy/builtin.h"
#include "common/copy/copier.h"
#include "common/copy/crew.h"
#include "common/copy/lane.h"

#include <stdlib.h>

static wr_forced forced;

static weir_status configure(void)
{
    static const char *const routes[] = {"auto", "vendor", "kernel", "staged", NULL};
    int route = WR_FORCE_NOTHING;
    uint64_t threads = 0;

    WR_TRY(wr_env_word("WEIR_COPY_ROUTE", routes, &route));
    WR_TRY(wr_env_number("WEIR_COPY_THREADS", 1, WR_CREW_MAX_THREADS, &threads));
    forced = (wr_forced)route;
    wr_crew_configure((unsigned)threads);
    return WEIR_OK;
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
    pthread_mutex_init(&copier->helpers_lock, NULL);
    device->copier = copier;
    wr_builtin_load(device);
    return WEIR_OK;
}

static void close_device(wr_device *device)
{
    wr_lanes_close(device);
    wr_builtin_unload(device);
    pthread_mutex_destroy(&device->copier->helpers_lock);
    free(device->copier);
    device->copier = NULL;
}

const wr_part wr_copy_part = {
    .configure = configure,
    .open_device = open_device,
    .close_device = close_device,
    .stop = wr_crew_stop,
};
