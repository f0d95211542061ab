#include "toolchain/host/compiler.h"

#include "common/base/env.h"
#include "common/base/error.h"

weir_status wr_host_compiler_find(char path[PATH_MAX])
{
    const char *name = wr_env_text("WEIR_HOST_CXX");

    if (name == NULL)
        name = WEIR_HOST_CXX;
    if (wr_driver_find(name, path))
        return WEIR_OK;
    return wr_fail(WEIR_ERR_COMPILE,
                   "the host backend builds kernels with a C++ compiler, and there is no program "
                   "`%s`; install g++ or clang++, or name one in WEIR_HOST_CXX",
                   name);
}

weir_status wr_host_compiler_run(const wr_scratch *scratch, wr_words *arguments, const char *output,
                                 const char *failure)
{
    char compiler[PATH_MAX];
    weir_status status = wr_host_compiler_find(compiler);

    if (status == WEIR_OK)
        return wr_driver_run(compiler, scratch, arguments, output, failure);
    wr_words_free(arguments);
    return status;
}
