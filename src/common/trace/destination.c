/* A process locks its trace while it runs. Once it has ended, the file's date tells a trace of this
 * run, written since this process began, from an old one. */
#include "common/trace/destination.h"

#include "common/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define SECOND_NS UINT64_C(1000000000)

/* A forked child inherits it, so all the children of one program count as one run. */
static uint64_t loaded_at;

static uint64_t nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * SECOND_NS + (uint64_t)time.tv_nsec;
}

static uint64_t now(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return nanoseconds(time);
}

__attribute__((constructor)) static void note_load(void)
{
    loaded_at = now(CLOCK_BOOTTIME);
}

/* Never too early, or a quick rerun would keep the old trace. Linux gives the start only to the
 * tick, and the load comes late after a wrapper script or a dlopen, so each bounds the other. */
static uint64_t process_began(void)
{
    enum { START_FIELD = 22 };
    FILE *file = fopen("/proc/self/stat", "re");
    char line[1024];
    const char *at = file != NULL && fgets(line, sizeof(line), file) ? strrchr(line, ')') : NULL;
    uint64_t began = loaded_at, tick = SECOND_NS / (uint64_t)sysconf(_SC_CLK_TCK);

    if (file != NULL)
        (void)fclose(file);
    for (int field = 2; field < START_FIELD && at != NULL; field++)
        at = strchr(at + 1, ' ');
    if (at != NULL)
        began = wr_min(began, (strtoull(at, NULL, 10) + 1) * tick);
    return now(CLOCK_REALTIME) - (now(CLOCK_BOOTTIME) - began);
}

/* On a file system that has no locks, the date alone decides. */
static bool is_taken(int file)
{
    struct stat status;

    if (flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return true;
    return fstat(file, &status) == 0 && status.st_size != 0 &&
           nanoseconds(status.st_mtim) > process_began();
}

/* Turns run.json into run.PID.json. Process ids repeat between nodes and over time. */
static int open_beside(const char *taken, wr_text_buffer *path)
{
    const char *name = strrchr(taken, '/') + 1, *dot = strrchr(name + 1, '.');
    const char *extension = dot != NULL ? dot : name + strlen(name);

    for (unsigned attempt = 1;; attempt++) {
        path->length = 0;
        wr_text_add(path, "%.*s.%d", (int)(extension - taken), taken, (int)getpid());
        if (attempt > 1)
            wr_text_add(path, "-%u", attempt);
        wr_text_add(path, "%s", extension);

        int file = wr_file_open(AT_FDCWD, path->data, O_WRONLY | O_CREAT | O_EXCL, 0666);
        if (file >= 0 || errno != EEXIST)
            return file;
    }
}

int wr_trace_destination_open(const char *wanted, wr_text_buffer *beside)
{
    int file = wr_file_open(AT_FDCWD, wanted, O_WRONLY | O_CREAT, 0666);
    char real[PATH_MAX];
    struct stat status;

    if (file < 0 || fstat(file, &status) != 0)
        return file;
    /* A device, or a pipe without a name, has no place beside it. */
    if ((S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode)) && realpath(wanted, real) != NULL &&
        is_taken(file)) {
        close(file);
        return open_beside(real, beside);
    }
    if (!S_ISREG(status.st_mode) || ftruncate(file, 0) == 0)
        return file;
    close(file);
    return -1;
}

/* The date that a write leaves is a tick behind, or is by a file server's clock. */
void wr_trace_destination_date(int file)
{
    struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {0}};

    clock_gettime(CLOCK_REALTIME, &times[1]);
    (void)futimens(file, times);
}
