#include "run.h"

#include "common/base/error.h"
#include "toolchain/host/compiler.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static weir_status execute(char *const *words)
{
    int ending = 0;
    pid_t child;

    errno = posix_spawnp(&child, words[0], NULL, NULL, words, environ);
    if (errno != 0 || TEMP_FAILURE_RETRY(waitpid(child, &ending, 0)) < 0)
        return wr_fail(WEIR_ERR_COMPILE, "cannot run %s: %m", words[0]);
    if (WIFSIGNALED(ending))
        return wr_fail(WEIR_ERR_COMPILE, "%s was killed by signal %d", words[0], WTERMSIG(ending));
    return ending == 0 ? WEIR_OK : wr_fail(WEIR_ERR_COMPILE, "%s", "");
}

weir_status nv_run(const nv_options *options, wr_words *command)
{
    for (size_t i = 0; options->verbose && i < command->count; i++)
        fprintf(stderr, "%s %s%s", i == 0 ? "#$" : "", command->items[i],
                i + 1 == command->count ? "\n" : "");
    weir_status status =
        command->incomplete ? wr_fail_memory("a command") : execute(command->items);
    wr_words_free(command);
    return status;
}

weir_status nv_compiler_command(wr_words *command)
{
    char compiler[PATH_MAX];

    *command = (wr_words){0};
    WR_TRY(wr_host_compiler_find(compiler));
    WR_WORDS_ADD(command, compiler);
    return WEIR_OK;
}
