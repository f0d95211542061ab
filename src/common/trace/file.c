#include "common/trace/file.h"

#include "common/base/env.h"
#include "common/runtime/call.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 64 * 1024,
    EVENT_BYTES = WR_ESCAPED_NAME_BYTES + 1024,
    FIRST_STREAM_TRACK = 1 << 23 /* above every thread id of Linux's */
};

static const char trailer[] = "\n]}\n";

/* Not stdio: a forked child would write its copy of the buffer a second time. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_open;
static int descriptor;
static bool is_regular;
static char path[PATH_MAX];
static off_t written; /* up to the trailer */
static int process;
static atomic_uint generation; /* counts the files opened */
static char buffer[BUFFER_BYTES + sizeof(trailer)];
static size_t buffered;

static _Thread_local struct {
    unsigned generation;
    uint64_t track;
    size_t open_ranges; /* that this file has seen begin: always the innermost ones */
} thread;

/* A pipe whose reader has gone must not kill the program. */
static ssize_t write_to_pipe(const char *bytes, size_t size)
{
    sigset_t broken_pipe, before;

    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
    ssize_t count = write(descriptor, bytes, size);
    int error = errno;
    if (count < 0 && error == EPIPE)
        sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = error;
    return count;
}

static bool write_all(const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = is_regular ? pwrite(descriptor, bytes + done, size - done, written + done)
                                   : write_to_pipe(bytes + done, size - done);
        if (count < 0 && errno != EINTR)
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

/* In a regular file the trailer follows every flush, and the next one overwrites it. */
static bool write_buffer(bool last)
{
    size_t ending = is_regular || last ? strlen(trailer) : 0;

    memcpy(buffer + buffered, trailer, sizeof(trailer));
    if (!write_all(buffer, buffered + ending))
        return false;
    written += buffered;
    buffered = 0;
    return true;
}

static void drop_file(void)
{
    close(descriptor);
    atomic_store(&is_open, false);
    buffered = 0;
}

static void flush(bool last)
{
    if (!is_open)
        return;
    if (!write_buffer(last)) {
        fprintf(stderr, "weir: the trace stops here, since WEIR_TRACE cannot be written: %s\n",
                strerror(errno));
        if (is_regular && ftruncate(descriptor, written) == 0)
            write_all(trailer, strlen(trailer));
        drop_file();
    } else if (last) {
        drop_file();
    }
}

/* Starts an event in the buffer; end_event follows. False if there is no file. */
static bool begin_event(wr_text_buffer *text, char phase, uint64_t track)
{
    pthread_mutex_lock(&lock);
    if (buffered + EVENT_BYTES > BUFFER_BYTES)
        flush(false);
    if (!is_open) {
        pthread_mutex_unlock(&lock);
        return false;
    }
    *text = wr_text_in(buffer + buffered, EVENT_BYTES);
    wr_text_add(text, ",\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%" PRIu64, phase, process, track);
    return true;
}

static void end_event(wr_text_buffer *text)
{
    wr_text_add(text, "}");
    buffered += text->length;
    pthread_mutex_unlock(&lock);
}

/* Microseconds, without floating point, whose decimal point would follow the locale. */
static void add_time(wr_text_buffer *text, const char *key, uint64_t nanoseconds)
{
    wr_text_add(text, ",\"%s\":%" PRIu64 ".%03u", key, nanoseconds / 1000,
                (unsigned)(nanoseconds % 1000));
}

static void add_name(wr_text_buffer *text, const char *before, const char *name, const char *after)
{
    wr_text_add(text, "%s\"name\":\"", before);
    wr_text_add_name(text, name);
    wr_text_add(text, "\"%s", after);
}

static void in_forked_child(void)
{
    pthread_mutex_init(&lock, NULL);
    if (is_open)
        drop_file();
}

__attribute__((destructor)) static void close_at_exit(void)
{
    if (!is_open)
        return;
    pthread_mutex_lock(&lock);
    flush(true);
    pthread_mutex_unlock(&lock);
}

static weir_status open_file(const char *wanted)
{
    static bool watching_fork;
    struct stat status;

    descriptor = open(wanted, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "WEIR_TRACE: cannot create %s: %s", wanted,
                       strerror(errno));
    is_regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
    written = 0;
    process = getpid();

    wr_text_buffer text = wr_text_in(buffer, EVENT_BYTES);
    wr_text_add(&text, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
    wr_text_add(&text, "{\"ph\":\"M\",\"pid\":%d,\"tid\":%d,\"name\":\"process_name\"", process,
                process);
    add_name(&text, ",\"args\":{", program_invocation_short_name, "}}");
    buffered = text.length;
    if (!write_buffer(false)) {
        int error = errno;

        drop_file();
        return wr_fail(WEIR_ERR_INVALID_VALUE, "WEIR_TRACE: cannot write %s: %s", wanted,
                       strerror(error));
    }
    if (!watching_fork)
        watching_fork = pthread_atfork(NULL, NULL, in_forked_child) == 0;
    snprintf(path, sizeof(path), "%s", wanted);
    atomic_fetch_add(&generation, 1);
    atomic_store(&is_open, true);
    return WEIR_OK;
}

/* Replaces %p and %%; any other percent sign stands for itself. */
static weir_status expand(const char *pattern, wr_text_buffer *text)
{
    for (const char *at = pattern; *at != '\0'; at++) {
        if (at[0] == '%' && at[1] == 'p')
            wr_text_add(text, "%d", (int)getpid());
        else
            wr_text_add(text, "%c", *at);
        at += at[0] == '%' && (at[1] == 'p' || at[1] == '%');
    }
    if (text->length + 1 == text->capacity)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "WEIR_TRACE is longer than a path can be");
    return WEIR_OK;
}

weir_status wr_trace_file_configure(bool *tracing)
{
    const char *pattern = wr_env_is_off("WEIR_TRACE") ? NULL : wr_env_text("WEIR_TRACE");
    char wanted[PATH_MAX];
    wr_text_buffer text = wr_text_in(wanted, sizeof(wanted));
    weir_status status = WEIR_OK;

    *tracing = false;
    if (pattern != NULL)
        WR_TRY(expand(pattern, &text));
    pthread_mutex_lock(&lock);
    if (is_open && strcmp(path, wanted) != 0)
        flush(true);
    if (pattern != NULL && !is_open)
        status = open_file(wanted);
    *tracing = is_open;
    pthread_mutex_unlock(&lock);
    return status;
}

void wr_trace_file_flush(void)
{
    pthread_mutex_lock(&lock);
    flush(false);
    pthread_mutex_unlock(&lock);
}

uint64_t wr_trace_new_track(void)
{
    static _Atomic(uint64_t) next = FIRST_STREAM_TRACK;

    return atomic_fetch_add(&next, 1);
}

void wr_trace_name_track(uint64_t track, const char *name)
{
    wr_text_buffer text;

    if (!begin_event(&text, 'M', track))
        return;
    add_name(&text, ",\"name\":\"thread_name\",\"args\":{", name, "}");
    end_event(&text);
}

uint64_t wr_trace_thread_track(void)
{
    unsigned current = atomic_load(&generation);

    if (thread.generation != current) {
        char name[16] = "thread";

        thread.generation = current;
        thread.track = (uint64_t)syscall(SYS_gettid);
        thread.open_ranges = 0;
        prctl(PR_GET_NAME, name);
        wr_trace_name_track(thread.track, name);
    }
    return thread.track;
}

void wr_trace_write_slice(const wr_trace_slice *slice)
{
    wr_text_buffer text;

    if (!begin_event(&text, 'X', slice->track))
        return;
    add_time(&text, "ts", slice->start);
    add_time(&text, "dur", slice->end - slice->start);
    add_name(&text, ",", slice->name, "");
    wr_text_add(&text, ",\"cat\":\"%s\",\"args\":{\"call\":\"%s\"", slice->category,
                slice->call != NULL ? slice->call : "");
    if (slice->bytes != 0)
        wr_text_add(&text, ",\"bytes\":%zu", slice->bytes);
    if (slice->items != 0)
        wr_text_add(&text, ",\"items\":%zu", slice->items);
    if (slice->route != NULL)
        wr_text_add(&text, ",\"route\":\"%s\"", slice->route);
    if (slice->on_track != 0)
        wr_text_add(&text, ",\"stream\":%" PRIu64, slice->on_track);
    wr_text_add(&text, "%s}", slice->untimed ? ",\"timed\":false" : "");
    end_event(&text);
}

void wr_trace_write_arrow(uint64_t id, bool is_head, uint64_t track, uint64_t time)
{
    wr_text_buffer text;

    if (!begin_event(&text, is_head ? 'f' : 's', track))
        return;
    add_time(&text, "ts", time);
    /* Arrows are matched by category, name and id alone, so merged traces need the process here. */
    wr_text_add(&text, ",\"name\":\"wait\",\"cat\":\"wait.%d\",\"id\":%" PRIu64 "%s", process, id,
                is_head ? ",\"bp\":\"e\"" : "");
    end_event(&text);
}

/* Before weir's first call a range opens the file itself. A failure is left for that call. */
static bool open_for_range(void)
{
    bool tracing = is_open;

    if (tracing || atomic_load(&wr_current_phase) != WR_PHASE_IDLE ||
        wr_env_text("WEIR_TRACE") == NULL)
        return tracing;
    wr_error_mute();
    (void)wr_trace_file_configure(&tracing);
    wr_error_unmute();
    return tracing;
}

void wr_trace_range_begin(const char *name)
{
    wr_text_buffer text;

    if (!open_for_range() || !begin_event(&text, 'B', wr_trace_thread_track()))
        return;
    thread.open_ranges++;
    add_time(&text, "ts", wr_clock_ns());
    add_name(&text, ",\"cat\":\"range\",", name, "");
    end_event(&text);
}

void wr_trace_range_end(void)
{
    wr_text_buffer text;

    if (!is_open)
        return;

    uint64_t track = wr_trace_thread_track();
    if (thread.open_ranges == 0 || !begin_event(&text, 'E', track))
        return;
    thread.open_ranges--;
    add_time(&text, "ts", wr_clock_ns());
    end_event(&text);
}
