#include "common/trace/file.h"

#include "common/base/env.h"
#include "common/base/file.h"
#include "common/runtime/call.h"
#include "common/trace/destination.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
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
static bool is_regular, is_cut_short;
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

/* In a regular file the trailer follows every flush, and the next one overwrites it. */
static bool write_buffer(bool last)
{
    size_t ending = is_regular || last ? strlen(trailer) : 0;

    memcpy(buffer + buffered, trailer, sizeof(trailer));
    if ((is_regular && lseek(descriptor, written, SEEK_SET) < 0) ||
        !wr_write_all(descriptor, buffer, buffered + ending))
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
        wr_print_stderr("weir: the trace stops here, since WEIR_TRACE cannot be written: %s\n",
                        strerror(errno));
        is_cut_short = true;
        buffered = 0;
        if (is_regular && ftruncate(descriptor, written) == 0)
            (void)write_buffer(true);
    } else if (!last) {
        return;
    }
    if (is_regular)
        wr_trace_destination_date(descriptor);
    drop_file();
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
    is_cut_short = false;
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
    char other[PATH_MAX + 1]; /* so that a path which is cut is refused as too long */
    wr_text_buffer beside = wr_text_in(other, sizeof(other));
    struct stat status;

    descriptor = wr_trace_destination_open(wanted, &beside);
    if (descriptor < 0)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "WEIR_TRACE: cannot create %s: %s",
                       beside.length != 0 ? other : wanted, strerror(errno));
    if (beside.length != 0) {
        wr_text_buffer name = wr_text_in(buffer, EVENT_BYTES);

        wr_text_add_name(&name, other);
        wr_print_stderr("weir: another process has WEIR_TRACE's file; tracing to %s\n", name.data);
    }
    is_regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
    is_cut_short = false;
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
    if (pattern != NULL && !is_open && !(is_cut_short && strcmp(path, wanted) == 0))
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
