#include "toolchain/host/compiler.h"

#include "common/base/env.h"
#include "common/base/error.h"
#include "toolchain/host/image.h"
#include "toolchain/host/prelude.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

void wr_command_add_all(wr_command_line *command, const char *const *words, size_t count)
{
    if (count > command->capacity - command->count) {
        size_t capacity = 2 * (command->count + count) + 32;
        const char **grown = realloc(command->words, capacity * sizeof(*grown));

        if (grown == NULL) {
            command->incomplete = true;
            return;
        }
        command->words = grown;
        command->capacity = capacity;
    }
    for (size_t i = 0; i < count; i++)
        command->words[command->count++] = words[i];
}

static bool is_program(const char *path)
{
    struct stat facts;

    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && access(path, X_OK) == 0;
}

static weir_status find_compiler(char path[PATH_MAX])
{
    const char *name = wr_env_text("WEIR_HOST_CXX"), *folders = getenv("PATH");

    if (name == NULL)
        name = WEIR_HOST_CXX;
    if (strchr(name, '/') != NULL) {
        if (snprintf(path, PATH_MAX, "%s", name) < PATH_MAX && is_program(path))
            return WEIR_OK;
    } else {
        for (const char *at = folders != NULL ? folders : "/usr/bin:/bin"; *at != '\0';) {
            int length = (int)strcspn(at, ":");

            if (length != 0 && snprintf(path, PATH_MAX, "%.*s/%s", length, at, name) < PATH_MAX &&
                is_program(path))
                return WEIR_OK;
            at += length + (at[length] == ':');
        }
    }
    return wr_fail(WEIR_ERR_COMPILE,
                   "the host backend builds kernels with a C++ compiler, and there is no program "
                   "`%s`; install g++ or clang++, or name one in WEIR_HOST_CXX",
                   name);
}

/* The compiler's own temporary files go in the scratch folder, and so are always removed. */
static void add_environment(wr_command_line *environment, const char *tmpdir)
{
    static const char *const dropped[] = {
        "TMPDIR=", "DEPENDENCIES_OUTPUT=", "SUNPRO_DEPENDENCIES="};

    for (char **entry = environ; entry != NULL && *entry != NULL; entry++) {
        bool keep = true;

        for (size_t i = 0; i < WR_COUNT(dropped); i++)
            keep &= strncmp(*entry, dropped[i], strlen(dropped[i])) != 0;
        if (keep)
            WR_COMMAND_ADD(environment, *entry);
    }
    WR_COMMAND_ADD(environment, tmpdir, NULL);
}

/* Returns an error number. The child gets default signals: a driver that inherits an ignored
 * SIGCHLD cannot wait for its own passes. */
static int start(const char **words, const char **environment, const char *log, pid_t *child)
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
        error = posix_spawn(child, words[0], &files, &attributes, (char *const *)words,
                            (char *const *)environment);
    (void)posix_spawnattr_destroy(&attributes);
    (void)posix_spawn_file_actions_destroy(&files);
    return error;
}

/* `*ending` is a wait status, and is 0 where the program ignores SIGCHLD or reaps the child itself:
 * the wait then still lasts until the child is gone. */
static weir_status execute(const wr_scratch *scratch, const char *compiler,
                           const wr_command_line *arguments, int *ending)
{
    wr_scratch_path log = wr_scratch_at(scratch, WR_COMPILER_LOG);
    char tmpdir[sizeof("TMPDIR=") + sizeof(scratch->folder)];
    wr_command_line command = {0}, environment = {0};
    int error = ENOMEM;
    pid_t child = 0;

    (void)snprintf(tmpdir, sizeof(tmpdir), "TMPDIR=%s", scratch->folder);
    add_environment(&environment, tmpdir);
    WR_COMMAND_ADD(&command, compiler);
    wr_command_add_all(&command, arguments->words, arguments->count);
    WR_COMMAND_ADD(&command, NULL);
    if (!arguments->incomplete && !command.incomplete && !environment.incomplete)
        error = start(command.words, environment.words, log.text, &child);
    free(command.words);
    free(environment.words);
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

weir_status wr_host_compiler_run(const wr_scratch *scratch, wr_command_line *command,
                                 const char *output, const char *failure)
{
    wr_scratch_path made = wr_scratch_at(scratch, output);
    char compiler[PATH_MAX];
    int ending = 0;

    WR_COMMAND_ADD(command, "-o", made.text);
    weir_status status = find_compiler(compiler);
    if (status == WEIR_OK)
        status = execute(scratch, compiler, command, &ending);
    free(command->words);
    *command = (wr_command_line){0};
    /* A compiler that fails removes its output, which tells when the wait cannot. */
    if (status == WEIR_OK && (ending != 0 || access(made.text, F_OK) != 0))
        status = explain(scratch, compiler, ending, failure);
    return status;
}

/* Whether the file is a compiler itself, which an upgrade replaces, and not a wrapper of one. */
static bool is_driver(const char *path)
{
    const char *name = strrchr(path, '/') + 1;
    char start[SELFMAG] = "";

    if (strstr(name, "g++") == NULL && strstr(name, "clang") == NULL)
        return false;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool binary = read(file, start, SELFMAG) == SELFMAG && memcmp(start, ELFMAG, SELFMAG) == 0;
    (void)close(file);
    return binary;
}

static weir_status hash_version(const char *compiler, wr_hasher *hasher)
{
    const char *option = "--version";
    wr_command_line command = {.words = &option, .count = 1};
    wr_bytes answer = {0};
    wr_scratch scratch;
    int ending;

    WR_TRY(wr_scratch_open(&scratch));
    weir_status status = execute(&scratch, compiler, &command, &ending);
    if (status == WEIR_OK)
        status = wr_scratch_read(&scratch, WR_COMPILER_LOG, &answer);
    wr_scratch_close(&scratch);
    if (status == WEIR_OK)
        wr_hasher_add_text(hasher, answer.data);
    free(answer.data);
    return status;
}

/* Starting clang++ takes longer than all the rest of a cache hit, so only a wrapper is asked. */
weir_status wr_host_compiler_identify(char *text, size_t size)
{
    static const char *const variables[] = {"GCC_EXEC_PREFIX", "COMPILER_PATH", "LIBRARY_PATH"};
    char compiler[PATH_MAX], real[PATH_MAX], hex[WR_DIGEST_HEX_BYTES];
    wr_hasher hasher;
    struct stat facts;

    WR_TRY(find_compiler(compiler));
    if (realpath(compiler, real) == NULL || stat(real, &facts) != 0)
        return wr_fail(WEIR_ERR_COMPILE, "cannot examine the compiler %s: %m", compiler);

    wr_hasher_init(&hasher);
    wr_hasher_add(&hasher, wr_prelude_digest(), sizeof(wr_digest));
    wr_hasher_add_number(&hasher, (uint64_t)facts.st_size);
    wr_hasher_add_number(&hasher, (uint64_t)facts.st_mtime);
    for (size_t i = 0; i < WR_COUNT(variables); i++) {
        const char *value = getenv(variables[i]);

        wr_hasher_add_text(&hasher, value != NULL ? value : "");
    }
    if (!is_driver(real))
        WR_TRY(hash_version(compiler, &hasher));
    wr_digest digest = wr_hasher_finish(&hasher);
    wr_digest_hex(&digest, hex);
    (void)snprintf(text, size, "host format %d, %s, %s", WR_HOST_IMAGE_VERSION, hex, real);
    return WEIR_OK;
}
