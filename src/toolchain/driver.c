#include "toolchain/driver.h"

#include "common/base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_program(const char *path)
{
    struct stat facts;

    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && access(path, X_OK) == 0;
}

bool wr_driver_find(const char *name, char path[PATH_MAX])
{
    const char *folders = getenv("PATH");

    if (strchr(name, '/') != NULL)
        return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX && is_program(path);
    for (const char *at = folders != NULL ? folders : "/usr/bin:/bin"; *at != '\0';) {
        int length = (int)strcspn(at, ":");

        if (length != 0 && snprintf(path, PATH_MAX, "%.*s/%s", length, at, name) < PATH_MAX &&
            is_program(path))
            return true;
        at += length + (at[length] == ':');
    }
    return false;
}

/* The compiler's own temporary files go in the scratch folder, and so are always removed. What the
 * program preloads, such as a sanitizer or a profiler, is not meant for the compiler. */
static void add_environment(wr_words *environment, const wr_scratch *scratch)
{
    static const char *const dropped[] = {
        "TMPDIR=", "LD_PRELOAD=", "DEPENDENCIES_OUTPUT=", "SUNPRO_DEPENDENCIES="};

    for (char **entry = environ; entry != NULL && *entry != NULL; entry++) {
        bool keep = true;

        for (size_t i = 0; i < WR_COUNT(dropped); i++)
            keep &= !wr_starts_with(*entry, dropped[i]);
        if (keep)
            WR_WORDS_ADD(environment, *entry);
    }
    wr_words_print(environment, "TMPDIR=%s", scratch->folder);
}

/* Returns an error number. The child gets default signals: a driver that inherits an ignored
 * SIGCHLD cannot wait for its own passes. */
static int start(char *const *words, char *const *environment, const char *log, pid_t *child)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t all, none;
    int error = posix_spawn_file_actions_init(&files);

    if (error != 0)
        return error;
    (void)posix_spawnattr_init(&attributes);
    (void)sigfillset(&all);
    (void)sigemptyset(&none);
    (void)posix_spawnattr_setsigdefault(&attributes, &all);
    (void)posix_spawnattr_setsigmask(&attributes, &none);
    (void)posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

    error = posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (error == 0)
        error = posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log,
                                                 O_WRONLY | O_CREAT | O_APPEND, S_IRUSR | S_IWUSR);
    if (error == 0)
        error = posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    if (error == 0)
        error = posix_spawn(child, words[0], &files, &attributes, words, environment);
    (void)posix_spawnattr_destroy(&attributes);
    (void)posix_spawn_file_actions_destroy(&files);
    return error;
}

/* `*ending` is a wait status, and is 0 where the program ignores SIGCHLD or reaps the child itself:
 * the wait then still lasts until the child is gone. */
static weir_status execute(const wr_scratch *scratch, const char *compiler,
                           const wr_words *arguments, int *ending)
{
    wr_scratch_path log = wr_scratch_at(scratch, WR_COMPILER_LOG);
    wr_words command = {0}, environment = {0};
    int error = ENOMEM;
    pid_t child = 0;

    add_environment(&environment, scratch);
    WR_WORDS_ADD(&command, compiler);
    wr_words_add(&command, (const char *const *)arguments->items);
    if (!arguments->incomplete && !command.incomplete && !environment.incomplete)
        error = start(command.items, environment.items, log.text, &child);
    wr_words_free(&command);
    wr_words_free(&environment);
    if (error != 0) {
        weir_status status = error == ENOMEM ? WEIR_ERR_OUT_OF_MEMORY : WEIR_ERR_COMPILE;

        errno = error;
        return wr_fail(status, "cannot start the compiler %s: %m", compiler);
    }
    *ending = 0;
    while (waitpid(child, ending, 0) < 0 && errno == EINTR)
        continue;
    return WEIR_OK;
}

static weir_status explain(const wr_scratch *scratch, const char *compiler, int ending,
                           const char *failure)
{
    wr_bytes log;

    WR_TRY(wr_scratch_read(scratch, WR_COMPILER_LOG, &log));
    const char *text = log.data;
    if (WIFSIGNALED(ending))
        wr_error_set(WEIR_ERR_COMPILE, 0, "%s: %s was killed by signal %d\n%s", failure, compiler,
                     WTERMSIG(ending), text);
    else if (log.size == 0)
        wr_error_set(WEIR_ERR_COMPILE, WEXITSTATUS(ending), "%s: %s made nothing, and said nothing",
                     failure, compiler);
    else
        wr_error_set(WEIR_ERR_COMPILE, WEXITSTATUS(ending), "%s:\n%s", failure, text);
    free(log.data);
    return WEIR_ERR_COMPILE;
}

weir_status wr_driver_run(const char *compiler, const wr_scratch *scratch, wr_words *arguments,
                          const char *output, const char *failure)
{
    wr_scratch_path made = wr_scratch_at(scratch, output);
    int ending = 0;

    WR_WORDS_ADD(arguments, "-o", made.text);
    weir_status status = execute(scratch, compiler, arguments, &ending);
    wr_words_free(arguments);
    /* A compiler that fails removes its output, which tells when the wait cannot. */
    if (status == WEIR_OK && (ending != 0 || access(made.text, F_OK) != 0))
        status = explain(scratch, compiler, ending, failure);
    return status;
}

weir_status wr_driver_report_warnings(const wr_compile_job *job, const wr_scratch *scratch)
{
    wr_bytes log;

    if (job->warned == NULL)
        return WEIR_OK;
    WR_TRY(wr_scratch_read(scratch, WR_COMPILER_LOG, &log));
    if (log.size != 0)
        job->warned(job->context, log.data);
    free(log.data);
    return WEIR_OK;
}
