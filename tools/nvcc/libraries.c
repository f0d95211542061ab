#include "libraries.h"

#include "common/base/bytes.h"
#include "common/base/error.h"

#include <limits.h>
#include <stdlib.h>

#define PROBLEM "error: weir-nvcc does not have %s; put other code under #ifdef WEIR_ON_HOST"

/* `header` is a path from a folder on the search path. */
static const char *library_of(const char *header)
{
    static const struct {
        const char *start, *name;
    } libraries[] = {{"thrust/", "Thrust"},
                     {"cub/", "CUB"},
                     {"hipcub/", "hipCUB"},
                     {"rocprim/", "rocPRIM"},
                     {"cuda/std/", "libcu++"},
                     {"cublas.h", "cuBLAS"},
                     {"cublas_v2.h", "cuBLAS"},
                     {"cublasLt.h", "cuBLAS"},
                     {"hipblas/", "hipBLAS"},
                     {"hipblas.h", "hipBLAS"},
                     {"rocblas/", "rocBLAS"},
                     {"cufft.h", "cuFFT"},
                     {"curand.h", "cuRAND"},
                     {"curand_kernel.h", "cuRAND"},
                     {"hiprand/", "hipRAND"},
                     {"cusparse.h", "cuSPARSE"},
                     {"cusolverDn.h", "cuSOLVER"},
                     {"cudnn.h", "cuDNN"},
                     {"nccl.h", "NCCL"}};

    for (size_t i = 0; i < WR_COUNT(libraries); i++)
        if (wr_starts_with(header, libraries[i].start))
            return libraries[i].name;
    return NULL;
}

/* Only the file's name, and one or two folders, can be the library's: the rest is where it lies. */
static const char *library_at(const char *path)
{
    const char *library = NULL, *at = path + strlen(path);

    for (int parts = 0;
         parts < 3 && library == NULL && (at = memrchr(path, '/', (size_t)(at - path))); parts++)
        library = library_of(at + 1);
    return library;
}

/* A line marker ends in the flag 1 as a file is entered, and in 2, with the next line's number, as
 * the one that included it goes on. */
static weir_status refuse_include(const wr_tokens *tokens, const char *at, const char *library)
{
    char file[PATH_MAX];

    for (int depth = 1; (at = strstr(at, "\n# ")) != NULL; at++) {
        const char *name = strchrnul(at, '"'), *flags = strchrnul(at + 1, '\n');

        while (flags > name && flags[-1] != '"')
            flags--;
        depth += wr_starts_with(flags, " 1") - wr_starts_with(flags, " 2");
        if (depth == 0) {
            wr_tokens_file_name(tokens, (uint32_t)(name - tokens->text), file, sizeof(file));
            return wr_fail(WEIR_ERR_COMPILE, "%s:%ld: " PROBLEM, file, strtol(at + 3, NULL, 10) - 1,
                           library);
        }
    }
    return wr_fail(WEIR_ERR_COMPILE, PROBLEM, library);
}

weir_status nv_refuse_libraries(const wr_tokens *tokens)
{
    char path[PATH_MAX];

    for (size_t i = 0; i < tokens->include_count; i++) {
        wr_tokens_file_name(tokens, tokens->includes[i], path, sizeof(path));
        const char *library = strstr(path, "include/") != NULL ? library_at(path) : NULL;

        if (library != NULL)
            return refuse_include(tokens, tokens->text + tokens->includes[i], library);
    }
    return WEIR_OK;
}

/* GCC says `a.cu:3:10: fatal error: cub/cub.cuh: No such file`, and Clang quotes the name. */
weir_status nv_explain_missing_library(weir_status status)
{
    static const char words[] = "fatal error: ";
    const char *log = wr_error_cause(), *error = strstr(log, words);

    if (error == NULL)
        return status;
    const char *header = error + strlen(words), *line = memrchr(log, '\n', (size_t)(error - log));
    const char *library = library_of(header + (*header == '\''));
    char *place =
        library != NULL && line != NULL ? strndup(line + 1, (size_t)(error - line - 1)) : NULL;
    if (place != NULL)
        wr_error_set(status, 0, "%s" PROBLEM, place, library);
    free(place);
    return status;
}
