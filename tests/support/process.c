/* Other threads, child processes and captured output. */
#include "runner.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

struct lone_thread {
    void (*fn)(void *data);
    void *data;
};

struct team_thread {
    void (*fn)(int index, void *data);
    void *data;
    int index;
    pthread_barrier_t *start;
    pthread_t thread;
};

static int saved_stderr = -1;
static const char *capture_path;

static void *run_lone_thread(void *data)
{
    const struct lone_thread *lone = data;

    lone->fn(lone->data);
    return NULL;
}

void test_on_thread(void (*fn)(void *data), void *data)
{
    struct lone_thread lone = {fn, data};
    pthread_t thread;

    ASSERT_EQ(pthread_create(&thread, NULL, run_lone_thread, &lone), 0);
    ASSERT_EQ(pthread_join(thread, NULL), 0);
}

static void *run_team_thread(void *data)
{
    const struct team_thread *member = data;

    pthread_barrier_wait(member->start);
    member->fn(member->index, member->data);
    return NULL;
}

void test_on_threads(int count, void (*fn)(int index, void *data), void *data)
{
    struct team_thread *team = calloc((size_t)count, sizeof(*team));
    pthread_barrier_t start;

    ASSERT(team);
    ASSERT_EQ(pthread_barrier_init(&start, NULL, (unsigned)count), 0);
    for (int i = 0; i < count; i++) {
        team[i] = (struct team_thread){.fn = fn, .data = data, .index = i, .start = &start};
        ASSERT_EQ(pthread_create(&team[i].thread, NULL, run_team_thread, &team[i]), 0);
    }
    for (int i = 0; i < count; i++)
        ASSERT_EQ(pthread_join(team[i].thread, NULL), 0);
    pthread_barrier_destroy(&start);
    free(team);
}

void test_sleep_ms(int milliseconds)
{
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000L};

    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

static int open_output_file(const char **path)
{
    static atomic_int serial;

    *path = test_format("%s/output-%d-%d", test_run_folder(), (int)getpid(), serial++);
    int fd = open(*path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
    ASSERT_MSG(fd >= 0, "%s: %s", *path, strerror(errno));
    return fd;
}

/* Some builds of ROCm complain of their own leaks. No line of weir's starts so. */
static const char *read_output(const char *path)
{
    static const char vendors[] = "Warning: ";
    char *text = (char *)test_read_file(path, NULL);

    for (char *line = text; test_machine.gpu && (line = strstr(line, vendors));) {
        const char *next = line + strcspn(line, "\n");

        next += *next == '\n';
        memmove(line, next, strlen(next) + 1);
    }
    return text;
}

struct test_child test_in_child(void (*fn)(void *data), void *data)
{
    const char *path;
    int fd = open_output_file(&path);
    int status = 0;

    (void)fflush(NULL);
    pid_t child = fork();
    ASSERT_MSG(child >= 0, "fork: %s", strerror(errno));
    if (child == 0) {
        dup2(fd, STDOUT_FILENO);
        dup2(fd, STDERR_FILENO);
        fn(data);
        exit(EXIT_SUCCESS);
    }
    close(fd);
    while (waitpid(child, &status, 0) < 0)
        ASSERT_EQ(errno, EINTR);
    return (struct test_child){
        .exit_code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
        .output = read_output(path),
    };
}

static void execute(void *data)
{
    char *const *argv = *(char *const **)data;

    execvp(argv[0], argv);
    perror(argv[0]);
    _exit(127);
}

struct test_child test_run_program(const char *const *argv)
{
    return test_in_child(execute, &argv);
}

void test_capture_begin(void)
{
    int fd = open_output_file(&capture_path);

    ASSERT_MSG(saved_stderr < 0, "stderr is already being captured");
    (void)fflush(stderr);
    saved_stderr = dup(STDERR_FILENO);
    ASSERT(saved_stderr >= 0 && dup2(fd, STDERR_FILENO) >= 0);
    close(fd);
}

const char *test_capture_end(void)
{
    (void)fflush(stderr);
    ASSERT(saved_stderr >= 0 && dup2(saved_stderr, STDERR_FILENO) >= 0);
    close(saved_stderr);
    saved_stderr = -1;
    return read_output(capture_path);
}

static int find_library(struct dl_phdr_info *object, size_t size, void *path)
{
    (void)size;
    if (!strstr(object->dlpi_name, "/libweir.so"))
        return 0;
    *(const char **)path = object->dlpi_name;
    return 1;
}

const char *test_library_path(void)
{
    const char *path = NULL;

    dl_iterate_phdr(find_library, &path);
    return path;
}

size_t test_heap_bytes(void)
{
#if __GLIBC_PREREQ(2, 33)
    struct mallinfo2 heap = mallinfo2();
#else
    struct mallinfo heap = mallinfo();
#endif
    return (size_t)heap.uordblks + (size_t)heap.hblkhd;
}
