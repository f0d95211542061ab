#include "common/base/error.h"

#include "common/base/self.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct wr_failure {
    struct wr_failure *earlier; /* kept behind a lack of memory, which may be withdrawn */
    int native;
    size_t cause_at;
    char text[];
} wr_failure;

WR_THREAD_LOCAL wr_thread wr_self;

static const char lost_message[] = "a call failed, and no host memory was left to describe why";

_Atomic(uint64_t) wr_lost_devices;

static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static pthread_key_t failure_key;
static bool key_made;

static void free_failure(wr_failure *failure)
{
    if (failure != NULL)
        free(failure->earlier);
    free(failure);
}

static void forget_failure(void *failure)
{
    free_failure(failure);
    wr_self.failure = NULL;
}

static void make_key(void)
{
    key_made = pthread_key_create(&failure_key, forget_failure) == 0;
}

static void keep_failure(wr_failure *failure)
{
    free_failure(wr_self.failure);
    wr_self.failure = failure;
    pthread_once(&key_once, make_key);
    if (key_made)
        (void)pthread_setspecific(failure_key, failure);
}

/* The old message is freed last, since the new one may quote it. */
WR_PRINTF(3, 0)
static bool replace_message(int native, const char *tail, const char *format, va_list arguments)
{
    const char *call = wr_self.call != NULL ? wr_self.call : "weir";
    char *head = NULL;

    if (vasprintf(&head, format, arguments) < 0)
        return false;
    size_t size = strlen(call) + strlen(head) + strlen(tail) + sizeof(": : ");
    wr_failure *failure = malloc(sizeof(*failure) + size);
    if (failure != NULL) {
        failure->earlier = NULL;
        failure->native = native;
        failure->cause_at = strlen(call) + strlen(": ");
        (void)snprintf(failure->text, size, "%s: %s%s%s", call, head, *tail ? ": " : "", tail);
        keep_failure(failure);
    }
    free(head);
    return failure != NULL;
}

void wr_error_set(weir_status status, int native, const char *format, ...)
{
    if (wr_self.muted > 0)
        return;

    bool may_be_withdrawn = status == WEIR_ERR_OUT_OF_MEMORY && native != 0;
    wr_failure *earlier = may_be_withdrawn ? wr_error_set_aside() : NULL;
    va_list arguments;
    va_start(arguments, format);
    wr_self.failure_lost = !replace_message(native, "", format, arguments);
    va_end(arguments);
    if (earlier != NULL && wr_self.failure_lost) {
        keep_failure(earlier);
    } else if (earlier != NULL) {
        free(earlier->earlier);
        earlier->earlier = NULL;
        wr_self.failure->earlier = earlier;
    }
}

static wr_failure *take_earlier(void)
{
    wr_failure *earlier = wr_self.failure != NULL ? wr_self.failure->earlier : NULL;

    if (earlier != NULL)
        wr_self.failure->earlier = NULL;
    return earlier;
}

void wr_error_withdraw(void)
{
    wr_error_restore(take_earlier());
}

void wr_error_prefix(const char *format, ...)
{
    if (wr_self.muted > 0 || wr_self.failure_lost)
        return;

    wr_failure *earlier = take_earlier();
    va_list arguments;
    va_start(arguments, format);
    (void)replace_message(weir_error_native(), wr_error_cause(), format, arguments);
    va_end(arguments);
    if (earlier != NULL)
        wr_self.failure->earlier = earlier;
}

void wr_error_clear(void)
{
    wr_self.failure_lost = false;
    if (wr_self.failure != NULL) {
        wr_self.failure->native = 0;
        wr_self.failure->cause_at = 0;
        wr_self.failure->text[0] = '\0';
    }
}

wr_failure *wr_error_set_aside(void)
{
    wr_failure *latest = wr_self.failure;

    wr_self.failure = NULL;
    return latest;
}

void wr_error_restore(wr_failure *set_aside)
{
    keep_failure(set_aside);
    wr_self.failure_lost = false;
}

weir_status wr_error_conclude(wr_failure *set_aside, weir_status status)
{
    if (status == WEIR_OK)
        wr_error_restore(set_aside);
    else if (wr_self.failure == NULL) /* muted, or there was no memory for a new message */
        keep_failure(set_aside);
    else
        free_failure(set_aside);
    return status;
}

void wr_error_mute(void)
{
    wr_self.muted++;
}

void wr_error_unmute(void)
{
    wr_self.muted--;
}

const char *wr_error_cause(void)
{
    if (wr_self.failure_lost)
        return lost_message;
    return wr_self.failure != NULL ? wr_self.failure->text + wr_self.failure->cause_at : "";
}

const char *weir_error_message(void)
{
    if (wr_self.failure_lost)
        return lost_message;
    return wr_self.failure != NULL ? wr_self.failure->text : "";
}

int weir_error_native(void)
{
    return wr_self.failure != NULL && !wr_self.failure_lost ? wr_self.failure->native : 0;
}

#define NAME(status) [status] = #status

const char *weir_status_name(weir_status status)
{
    static const char *const names[] = {
        NAME(WEIR_OK),
        NAME(WEIR_ERR_INVALID_VALUE),
        NAME(WEIR_ERR_INVALID_HANDLE),
        NAME(WEIR_ERR_INVALID_DEVICE),
        NAME(WEIR_ERR_NO_DEVICE),
        NAME(WEIR_ERR_OUT_OF_MEMORY),
        NAME(WEIR_ERR_OUT_OF_BOUNDS),
        NAME(WEIR_ERR_OVERLAP),
        NAME(WEIR_ERR_WRONG_THREAD),
        NAME(WEIR_ERR_NOT_READY),
        NAME(WEIR_ERR_NOT_FOUND),
        NAME(WEIR_ERR_NOT_PERMITTED),
        NAME(WEIR_ERR_UNSUPPORTED),
        NAME(WEIR_ERR_COMPILE),
        NAME(WEIR_ERR_INVALID_IMAGE),
        NAME(WEIR_ERR_LAUNCH_RESOURCES),
        NAME(WEIR_ERR_DEVICE_FAULT),
        NAME(WEIR_ERR_BACKEND),
    };

    return (unsigned)status < WR_COUNT(names) ? names[status] : "unknown weir_status";
}
