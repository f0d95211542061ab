/* NVTX and ROCTX, for the backends built. Neither is a link dependency. */
#include "common/watch/profiler.h"

#include "common/base/error.h"
#include "common/base/loader.h"

#include <pthread.h>

/* NVTX 3 is a header that loads the profiler which NVTX_INJECTION64_PATH names, if any. */
#if defined(WEIR_WITH_CUDA) || defined(WEIR_HIP_NVIDIA)
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define WR_HAVE_NVTX
#endif
#endif

typedef struct roctx_library {
    int (*roctxRangePushA)(const char *name);
    int (*roctxRangePop)(void);
} roctx_library;

static roctx_library roctx;
static pthread_once_t roctx_once = PTHREAD_ONCE_INIT;

static void load_roctx(void)
{
#if defined(WEIR_WITH_HIP) && !defined(WEIR_HIP_NVIDIA)
    /* rocprofv3's library, then that of the profilers before it. */
    static const char *const sonames[] = {"librocprofiler-sdk-roctx.so.1",
                                          "librocprofiler-sdk-roctx.so.0", "libroctx64.so.4",
                                          "libroctx64.so.1", NULL};
    static const wr_symbol symbols[] = {WR_SYMBOL(roctx_library, roctxRangePushA, false)
                                            WR_SYMBOL(roctx_library, roctxRangePop, false)};
    roctx_library found;
    void *library;

    wr_error_mute();
    if (wr_library_open(sonames, WEIR_ROCM_LIBDIR, &library) == WEIR_OK &&
        wr_library_bind(library, symbols, WR_COUNT(symbols), &found) == WEIR_OK)
        roctx = found;
    wr_error_unmute();
#endif
}

void wr_profiler_push(const char *name)
{
#ifdef WR_HAVE_NVTX
    nvtxRangePushA(name);
#endif
    pthread_once(&roctx_once, load_roctx);
    if (roctx.roctxRangePushA != NULL)
        roctx.roctxRangePushA(name);
}

void wr_profiler_pop(void)
{
#ifdef WR_HAVE_NVTX
    nvtxRangePop();
#endif
    if (roctx.roctxRangePop != NULL)
        roctx.roctxRangePop();
}
