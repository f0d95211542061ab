#include "toolchain/host/prelude.h"

#include <pthread.h>
#include <stdio.h>

static const unsigned char abi[] = {
#include "device_library/host/abi.h.inc"
};

// clang-format off
static const unsigned char prelude[] = {
#include "device_library/host/language.hpp.inc"
#include "device_library/host/vectors.hpp.inc"
#include "device_library/host/sync.hpp.inc"
#include "device_library/host/atomics.hpp.inc"
#include "device_library/host/maths.hpp.inc"
#include "device_library/host/extras.hpp.inc"
#include "device_library/host/intrinsics.hpp.inc"
};
// clang-format on

static const unsigned char math_constants[] = {
#include "device_library/math_constants.cuh.inc"
};

static const unsigned char support[] = {
#include "device_library/host/support.hpp.inc"
};

/* The prelude has what these declare. The system's <math.h> would triple the time of a compile. */
static const char *const empty_headers[] = {"math.h",
                                            "cuda.h",
                                            "cuda_runtime.h",
                                            "cuda_runtime_api.h",
                                            "device_functions.h",
                                            "device_launch_parameters.h",
                                            "vector_functions.h",
                                            "vector_types.h",
                                            "hip/hip_runtime.h",
                                            "hip/hip_runtime_api.h"};

/* Without these the vendor's own would be found, and fail with pages of errors. */
static const char *const refused_headers[] = {
    "cooperative_groups.h",        "cuda_bf16.h", "cuda_fp16.h", "mma.h", "hip/hip_fp16.h",
    "hip/hip_cooperative_groups.h"};

static weir_status write_header(const wr_scratch *scratch, const char *header, bool refused)
{
    char name[WR_SCRATCH_NAME_BYTES];

    (void)snprintf(name, sizeof(name), WR_PRELUDE_HEADERS "/%s", header);
    if (!refused)
        return wr_scratch_append(scratch, name, "", 0);
    return wr_scratch_print(scratch, name,
                            "#line 1 \"<%s>\"\n#error the host backend does not have <%s>\n",
                            header, header);
}

weir_status wr_prelude_write(const wr_scratch *scratch)
{
    WR_TRY(wr_scratch_print(scratch, WR_PRELUDE_FILE,
                            "#line 1 \"<weir prelude>\"\n#pragma GCC system_header\n"));
    WR_TRY(wr_scratch_append(scratch, WR_PRELUDE_FILE, abi, sizeof(abi)));
    WR_TRY(wr_scratch_append(scratch, WR_PRELUDE_FILE, prelude, sizeof(prelude)));
    WR_TRY(wr_scratch_append(scratch, WR_PRELUDE_HEADERS "/math_constants.h", math_constants,
                             sizeof(math_constants)));
    for (size_t i = 0; i < WR_COUNT(empty_headers); i++)
        WR_TRY(write_header(scratch, empty_headers[i], false));
    for (size_t i = 0; i < WR_COUNT(refused_headers); i++)
        WR_TRY(write_header(scratch, refused_headers[i], true));
    return WEIR_OK;
}

weir_status wr_prelude_write_support(const wr_scratch *scratch, const char *name)
{
    WR_TRY(wr_scratch_append(scratch, name, abi, sizeof(abi)));
    return wr_scratch_append(scratch, name, support, sizeof(support));
}

static wr_digest digest;

static void make_digest(void)
{
    wr_hasher hasher;

    wr_hasher_init(&hasher);
    wr_hasher_add(&hasher, abi, sizeof(abi));
    wr_hasher_add(&hasher, prelude, sizeof(prelude));
    wr_hasher_add(&hasher, math_constants, sizeof(math_constants));
    wr_hasher_add(&hasher, support, sizeof(support));
    digest = wr_hasher_finish(&hasher);
}

const wr_digest *wr_prelude_digest(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    (void)pthread_once(&once, make_digest);
    return &digest;
}
