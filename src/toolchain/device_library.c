#include "toolchain/device_library.h"

#include "common/base/file.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum {
    HOST = WR_TARGET_HOST,
    NVRTC = WR_TARGET_NVIDIA,
    HIPRTC = WR_TARGET_AMD,
    NVCC = WR_READER_NVCC,
    HIPCC = WR_READER_HIPCC,
    RTCS = NVRTC | HIPRTC,
    /* With this, weir-nvcc's own header of the name takes the place of the stand-in. */
    YIELDS = 2 * HIPCC
};

static const struct {
    const char *name;
    const unsigned char *text;
} files[] = {
#include "device_library/tree.inc"
};

const char wr_device_library_digest[] = TREE_DIGEST;

#define OURS(file) "#include <weir-device/" file ".hpp>\n"
#define LIBCUXX(file)                                                                              \
    "#include <cuda/std/" file ">\nnamespace std { using namespace ::cuda::std; }\n"
#define NVIDIAS_GROUPS(part) "#include <cooperative_groups" part ".h>\n"

/* The one list of headers. Other compilers use the system's or the vendor's own. */
static const struct {
    unsigned readers;
    const char *text; /* empty if the prelude has all that they declare */
    const char *headers;
} stand_ins[] = {
    {HOST | RTCS | HIPCC | YIELDS, OURS("common/runtime_types"),
     "cuda.h cuda_runtime.h cuda_runtime_api.h driver_types.h"},
    {HOST | RTCS | NVCC | YIELDS, OURS("common/runtime_types"),
     "hip/hip_runtime.h hip/hip_runtime_api.h"},
    {HOST | RTCS | HIPCC | YIELDS, "",
     "device_functions.h device_launch_parameters.h vector_functions.h vector_types.h"},
    {HOST | RTCS | NVCC | YIELDS, "", "hip/hip_vector_types.h"},
    {HOST | RTCS | YIELDS, "",
     "math.h"}, /* the system's would triple the time of a compile for the host */
    {RTCS, "",
     "assert.h cassert cfloat climits cmath cstddef cstdint cstdlib cstring float.h limits.h "
     "memory.h new stdbool.h stddef.h stdint.h stdlib.h string.h"},
    /* A header that is shared with host code often includes these, and has no use for them. */
    {RTCS, "",
     "ctype.h fstream iomanip iostream sstream string strings.h sys/time.h unistd.h vector"},
    {RTCS, OURS("gpu/c_types"), "cinttypes cstdio ctime inttypes.h stdio.h sys/types.h time.h"},

    {RTCS, OURS("gpu/algorithm"), "algorithm"},
    {NVRTC, LIBCUXX("limits"), "limits"},
    {NVRTC, LIBCUXX("type_traits"), "type_traits"},
    {NVRTC, LIBCUXX("utility"), "initializer_list utility"},
    {HIPRTC, OURS("amd/limits"), "limits"},
    {HIPRTC, OURS("amd/type_traits"), "type_traits"},
    {HIPRTC, OURS("amd/utility"), "initializer_list utility"},

    {HOST | HIPRTC | HIPCC, OURS("common/math_constants"), "math_constants.h"},
    {HOST | HIPRTC | HIPCC, OURS("common/half"), "cuda_fp16.h"},
    {HOST | HIPRTC, OURS("common/half"), "hip/hip_fp16.h"},
    {NVRTC | NVCC, "#include <cuda_fp16.h>\n", "hip/hip_fp16.h"},
    {HOST | HIPRTC | HIPCC, OURS("common/bfloat16"), "cuda_bf16.h"},
    {HOST | RTCS | NVCC, OURS("common/bfloat16"), "hip/hip_bf16.h hip/hip_bfloat16.h"},
    {HOST | HIPRTC | HIPCC, OURS("common/cooperative_groups"),
     "cooperative_groups.h cooperative_groups/memcpy_async.h cooperative_groups/reduce.h "
     "cooperative_groups/scan.h hip/hip_cooperative_groups.h"},
    {NVRTC | NVCC, NVIDIAS_GROUPS("") NVIDIAS_GROUPS("/reduce") NVIDIAS_GROUPS("/scan"),
     "hip/hip_cooperative_groups.h"},
    {HOST, "#line 1 \"<weir>\"\n#error the host backend has no tensor cores, and so no <mma.h>\n",
     "mma.h"},
};

/* Starts as {list, 0}. */
typedef struct word {
    const char *at;
    int length;
} word;

static bool next_word(word *each)
{
    each->at += each->length + (each->at[each->length] == ' ');
    each->length = (int)strcspn(each->at, " ");
    return each->length > 0;
}

static word headers_of(size_t stand_in, unsigned readers)
{
    return (word){stand_ins[stand_in].readers & readers ? stand_ins[stand_in].headers : "", 0};
}

bool wr_device_library_has(const char *header, unsigned targets)
{
    for (size_t i = 0; i < WR_COUNT(stand_ins); i++)
        for (word each = headers_of(i, targets); next_word(&each);)
            if (strncmp(each.at, header, (size_t)each.length) == 0 && header[each.length] == '\0')
                return true;
    return strcmp(header, "weir/types.h") == 0;
}

static weir_status write_stand_in(const wr_scratch *scratch, word header, const char *text,
                                  bool yields)
{
    char name[WR_SCRATCH_NAME_BYTES];

    (void)snprintf(name, sizeof(name), WR_DEVICE_HEADERS "/%.*s", header.length, header.at);
    if (!yields)
        return wr_scratch_print(scratch, name, "%s\n", text);
    return wr_scratch_print(
        scratch, name,
        "#ifdef __WEIR_PROGRAM\n#pragma GCC system_header\n#include_next <%.*s>\n#else\n%s#endif\n",
        header.length, header.at, text);
}

weir_status wr_device_library_write(const wr_scratch *scratch, unsigned reader)
{
    char name[WR_SCRATCH_NAME_BYTES];

    for (size_t i = 0; i < WR_COUNT(files); i++) {
        (void)snprintf(name, sizeof(name), WR_DEVICE_LIBRARY "/%s", files[i].name);
        WR_TRY(wr_scratch_print(scratch, name, "%s#line 1 \"<weir>/%s\"\n%s",
                                reader & (NVRTC | NVCC) ? "" : "#pragma GCC system_header\n",
                                files[i].name, (const char *)files[i].text));
    }
    for (size_t i = 0; i < WR_COUNT(stand_ins); i++)
        for (word each = headers_of(i, reader); next_word(&each);)
            WR_TRY(write_stand_in(scratch, each, stand_ins[i].text, stand_ins[i].readers & YIELDS));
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

/* No macro can define another, so the vectors are renamed from here. */
static void rename_vectors(FILE *out)
{
    word type = {"char uchar short ushort int uint long ulong longlong ulonglong float double", 0};
    char name[16];

    while (next_word(&type))
        for (int count = 1; count <= 4; count++) {
            (void)snprintf(name, sizeof(name), "%.*s%d", type.length, type.at, count);
            fprintf(out, "#define %s __weir_%s\n#define make_%s make___weir_%s\n", name, name, name,
                    name);
        }
}

weir_status wr_device_library_frame(const wr_compile_job *job, const wr_toolchain *toolchain,
                                    unsigned reader, wr_bytes *source)
{
    bool is_amd = toolchain->target == WR_TARGET_AMD;
    bool forces_device = reader == HIPRTC && job->default_device;
    wr_memfile text;

    WR_TRY(wr_memfile_open(&text));
    if (!is_amd)
        fputs(strcmp(toolchain->backend, "cuda") == 0
                  ? "#define WEIR_ON_CUDA 1\n"
                  : "#define WEIR_ON_HIP 1\n#define __HIP_PLATFORM_NVIDIA__ 1\n",
              text.out);
    fputs(is_amd ? OURS("amd/prelude") : OURS("nvidia/prelude"), text.out);
    if (job->as_nvcc && is_amd) {
        rename_vectors(text.out);
        fputs(OURS("amd/as_nvcc"), text.out);
    } else if (job->as_nvcc && reader == NVRTC) {
        fputs(OURS("gpu/c_types") OURS("gpu/long_int64"), text.out);
    }
    fprintf(text.out, "%s%s\n\n%s",
            forces_device ? "#pragma clang force_cuda_host_device begin\n" : "", job->source,
            forces_device ? "#pragma clang force_cuda_host_device end\n" : "");
    WR_TRY(wr_memfile_close(&text));
    *source = (wr_bytes){text.data, text.size};
    return WEIR_OK;
}
