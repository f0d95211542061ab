#include "toolchain/nvidia/nvidia.h"

#include "common/base/error.h"
#include "common/base/file.h"
#include "toolchain/signatures.h"

#include <stdlib.h>

enum { LOG_BYTES = 65536, LOG_OPTIONS = 2 };

/* The driver keeps pointers to these for as long as a link lasts. */
typedef struct error_log {
    CUjit_option keys[LOG_OPTIONS];
    void *values[LOG_OPTIONS];
    char text[LOG_BYTES + 1];
} error_log;

static weir_status new_log(error_log **made)
{
    error_log *log = calloc(1, sizeof(*log));

    if (log == NULL)
        return wr_fail_memory("the driver's log");
    log->keys[0] = CU_JIT_ERROR_LOG_BUFFER;
    log->values[0] = log->text;
    log->keys[1] = CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES;
    log->values[1] = (void *)(uintptr_t)LOG_BYTES;
    *made = log;
    return WEIR_OK;
}

static bool blames_image(CUresult result)
{
    return result == CUDA_ERROR_INVALID_IMAGE || result == CUDA_ERROR_NO_BINARY_FOR_GPU ||
           result == CUDA_ERROR_INVALID_PTX || result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION ||
           result == CUDA_ERROR_INVALID_SOURCE || result == CUDA_ERROR_NOT_FOUND ||
           result == CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND;
}

/* A failure that the code caused becomes `blame`. A link that fails gives only UNKNOWN and a log.
 */
static weir_status judge(const wr_cuda_jit *jit, CUresult result, const char *function,
                         const error_log *log, weir_status blame)
{
    const char *text = NULL;

    if (result == CUDA_SUCCESS)
        return WEIR_OK;
    if (!blames_image(result) && (*log->text == '\0' || result == CUDA_ERROR_OUT_OF_MEMORY))
        return jit->fail(result, function);
    jit->error_text(result, &text);
    return wr_fail_native(blame, (int)result, "%s: %s%s%s", function,
                          text != NULL ? text : "failed", *log->text != '\0' ? "\n" : "",
                          log->text);
}

weir_status wr_cuda_jit_load(const wr_cuda_jit *jit, const void *image, void **module)
{
    CUmodule loaded = NULL;
    error_log *log;

    WR_TRY(new_log(&log));
    CUresult result = jit->load(&loaded, image, LOG_OPTIONS, log->keys, log->values);
    weir_status status = judge(jit, result, "cuModuleLoadDataEx", log, WEIR_ERR_INVALID_IMAGE);
    free(log);
    *module = loaded;
    return status;
}

static weir_status add_image(const wr_cuda_jit *jit, CUlinkState link, const error_log *log,
                             const weir_image *image, size_t index)
{
    static const CUjitInputType types[] = {[WR_CUDA_PTX] = CU_JIT_INPUT_PTX,
                                           [WR_CUDA_CUBIN] = CU_JIT_INPUT_CUBIN,
                                           [WR_CUDA_FATBIN] = CU_JIT_INPUT_FATBINARY};
    wr_cuda_format format = wr_cuda_format_of(image->data, image->size);
    wr_bytes copy; /* aligned, and with the NUL that PTX needs */
    char name[32];

    WR_TRY(wr_bytes_copy(image->data, image->size, &copy));
    snprintf(name, sizeof(name), "image %zu", index);
    CUresult result = jit->link_add(link, types[format], copy.data,
                                    copy.size + (format == WR_CUDA_PTX), name, 0, NULL, NULL);
    free(copy.data);

    weir_status status = judge(jit, result, "cuLinkAddData", log, WEIR_ERR_COMPILE);
    if (status != WEIR_OK)
        wr_error_prefix("%s", name);
    return status;
}

static weir_status join(const wr_cuda_jit *jit, CUlinkState link, const error_log *log,
                        const weir_image *images, size_t count, wr_bytes *image)
{
    void *cubin = NULL;
    size_t size = 0;

    for (size_t i = 0; i < count; i++)
        WR_TRY(add_image(jit, link, log, &images[i], i));
    WR_TRY(judge(jit, jit->link_complete(link, &cubin, &size), "cuLinkComplete", log,
                 WEIR_ERR_COMPILE));
    return wr_bytes_copy(cubin, size, image);
}

weir_status wr_cuda_jit_link(const wr_cuda_jit *jit, const weir_image *images, size_t count,
                             wr_bytes *image)
{
    CUlinkState link;
    error_log *log;
    weir_status status;

    WR_TRY(new_log(&log));
    CUresult result = jit->link_create(LOG_OPTIONS, log->keys, log->values, &link);
    if (result == CUDA_SUCCESS) {
        status = join(jit, link, log, images, count, image);
        jit->link_destroy(link);
    } else {
        status = jit->fail(result, "cuLinkCreate");
    }
    free(log);
    return status;
}

/* An older driver does not tell them, but its linker turns any image into a cubin, which does. */
static weir_status read_parameters(const wr_cuda_jit *jit, weir_image image, const char *symbol,
                                   wr_parameters *list)
{
    wr_signatures all = {0};
    wr_bytes cubin = {0};

    if (wr_cuda_jit_link(jit, &image, 1, &cubin) != WEIR_OK)
        return WEIR_ERR_UNSUPPORTED;
    weir_status status =
        wr_signatures_read(wr_cuda_read_signatures, (weir_image){cubin.data, cubin.size}, &all);
    if (status == WEIR_OK)
        status = wr_signatures_copy(&all, symbol, list);
    wr_signatures_free(&all);
    free(cubin.data);
    return status;
}

weir_status wr_cuda_jit_parameters(const wr_cuda_jit *jit, void *function, weir_image image,
                                   const char *symbol, wr_parameters *list)
{
    size_t offset, size;
    CUresult result;

    if (jit->parameter == NULL)
        return read_parameters(jit, image, symbol, list);
    while ((result = jit->parameter(function, list->count, &offset, &size)) == CUDA_SUCCESS)
        WR_TRY(wr_parameters_add(list, offset, size));
    return result == CUDA_ERROR_INVALID_VALUE ? WEIR_OK : jit->fail(result, "cuFuncGetParamInfo");
}
