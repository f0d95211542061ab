#include "toolchain/device_library.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum {
    HOST = WR_TARGET_HOST,
    AMD = WR_TARGET_AMD,
    GPUS = WR_TARGET_NVIDIA | AMD,
    ALL = HOST | GPUS
};

static const struct {
    const char *name;
    const unsigned char *text;
} files[] = {
#include "device_library/tree.inc"
};

const char wr_device_library_digest[] = TREE_DIGEST;

/* The one list of headers. On other targets the system's or the vendor's own is used. */
static const struct {
    unsigned targets;
    const char *file; /* NULL if the prelude has all that they declare */
    const char *headers;
} stand_ins[] = {
    {ALL, NULL,
     "cuda.h cuda_runtime.h cuda_runtime_api.h device_functions.h device_launch_parameters.h "
     "vector_functions.h vector_types.h hip/hip_runtime.h hip/hip_runtime_api.h"},
    {ALL, NULL, "math.h"}, /* the system's would triple the time of a compile for the host */
    {GPUS, NULL,
     "assert.h cassert cfloat climits cmath cstddef cstdint cstdio cstdlib cstring float.h "
     "limits.h stddef.h stdint.h stdio.h stdlib.h string.h"},
    {HOST | AMD, "common/math_constants.hpp", "math_constants.h"},
    {HOST, "",
     "cooperative_groups.h cuda_bf16.h cuda_fp16.h mma.h hip/hip_fp16.h "
     "hip/hip_cooperative_groups.h"},
};

#define EACH_HEADER(at, length, list)                                                              \
    for (const char *at = (list); ((length) = (int)strcspn(at, " ")) > 0;                          \
         at += (length) + (at[length] == ' '))

bool wr_device_library_has(const char *header, unsigned targets)
{
    int length;

    for (size_t i = 0; i < WR_COUNT(stand_ins); i++)
        EACH_HEADER(at, length, stand_ins[i].targets & targets ? stand_ins[i].headers : "")
    if (strncmp(at, header, (size_t)length) == 0 && header[length] == '\0')
        return true;
    return false;
}

static weir_status write_stand_in(const wr_scratch *scratch, const char *header, int length,
                                  const char *file)
{
    char name[WR_SCRATCH_NAME_BYTES];

    (void)snprintf(name, sizeof(name), WR_DEVICE_HEADERS "/%.*s", length, header);
    if (file == NULL)
        return wr_scratch_print(
            scratch, name,
            "#ifdef __WEIR_PROGRAM\n#pragma GCC system_header\n#include_next <%.*s>\n#endif\n",
            length, header);
    if (*file == '\0')
        return wr_scratch_print(
            scratch, name, "#line 1 \"<weir>\"\n#error the host backend does not have <%.*s>\n",
            length, header);
    return wr_scratch_print(scratch, name, "#include <weir-device/%s>\n", file);
}

weir_status wr_device_library_write(const wr_scratch *scratch, wr_processor target)
{
    char name[WR_SCRATCH_NAME_BYTES];
    int length;

    for (size_t i = 0; i < WR_COUNT(files); i++) {
        (void)snprintf(name, sizeof(name), WR_DEVICE_LIBRARY "/%s", files[i].name);
        WR_TRY(wr_scratch_print(scratch, name, "%s#line 1 \"<weir>/%s\"\n%s",
                                target == WR_TARGET_NVIDIA ? "" : "#pragma GCC system_header\n",
                                files[i].name, (const char *)files[i].text));
    }
    for (size_t i = 0; i < WR_COUNT(stand_ins); i++)
        EACH_HEADER(at, length, stand_ins[i].targets & target ? stand_ins[i].headers : "")
    WR_TRY(write_stand_in(scratch, at, length, stand_ins[i].file));
    return WEIR_OK;
}

/* CUDA's, ROCm's and the C library's folders hold the very headers that need a stand-in. */
static bool is_vendors(const char *folder)
{
    static const char *const witnesses[] = {"driver_types.h", "hip/hip_version.h",
                                            "gnu-versions.h"};
    char path[PATH_MAX];

    for (size_t i = 0; i < WR_COUNT(witnesses); i++)
        if (snprintf(path, PATH_MAX, "%s/%s", folder, witnesses[i]) < PATH_MAX &&
            access(path, F_OK) == 0)
            return true;
    return false;
}

void wr_device_library_add_folders(const wr_scratch *scratch, const wr_compile_job *job,
                                   wr_words *options)
{
    for (int late = 0; late <= 1; late++) {
        if (late)
            wr_words_print(options, "-I%s/" WR_DEVICE_HEADERS, scratch->folder);
        for (size_t i = 0; i < job->folders.count; i++)
            if (is_vendors(job->folders.items[i]) == late)
                wr_words_print(options, "-I%s", job->folders.items[i]);
    }
}
