#include "toolchain/toolchain.h"

#include "common/base/error.h"

#include <stdlib.h>

const wr_toolchain *const wr_toolchains[] = {
#ifdef WEIR_WITH_CUDA
    &wr_cuda_toolchain,
#endif
#ifdef WEIR_WITH_HIP
    &wr_hip_toolchain,
#endif
#ifdef WEIR_WITH_HOST
    &wr_host_toolchain,
#endif
    NULL};

static size_t count_errors(const char *log)
{
    size_t count = 0;

    for (; (log = strstr(log, "error")) != NULL; log++)
        count++;
    return count;
}

weir_status wr_compile_either_way(wr_attempt *attempt, const wr_toolchain *toolchain,
                                  const wr_compile_job *job, wr_bytes *image)
{
    struct wr_failure *latest = wr_error_set_aside();
    weir_status status = attempt(toolchain, job, image);
    char *complaint = status == WEIR_ERR_COMPILE ? strdup(wr_error_cause()) : NULL;

    if (complaint != NULL) {
        int native = weir_error_native();
        wr_compile_job again = *job;

        again.as_nvcc = true;
        status = attempt(toolchain, &again, image);
        if (status == WEIR_ERR_COMPILE && count_errors(complaint) <= count_errors(wr_error_cause()))
            wr_error_set(status, native, "%s", complaint);
        free(complaint);
    }
    return wr_error_conclude(latest, status);
}
