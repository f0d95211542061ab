#include "toolchain/host/profile.h"

#include "common/base/env.h"

weir_status wr_host_profile_read(const wr_host_profile **profile)
{
    static const wr_host_profile profiles[] = {{"default", 32, 64, 65535, UINT64_MAX},
                                               {"gfx90a", 64, 1024, 65536, UINT32_MAX}};
    const char *const names[] = {profiles[0].name, profiles[1].name, NULL};
    int chosen = 0;

    WR_TRY(wr_env_word("WEIR_HOST_PROFILE", names, &chosen));
    *profile = &profiles[chosen];
    return WEIR_OK;
}
