#include "common/runtime/life.h"

#include "common/base/env.h"
#include "common/runtime/call.h"
#include "common/runtime/device.h"
#include "common/runtime/layer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXIT_PATIENCE_NS UINT64_C(10000000000)

enum { MAX_BACKENDS = 3, WHY_BYTES = 4096 };

_Atomic(wr_phase) wr_current_phase;

static pthread_mutex_t life_lock = PTHREAD_MUTEX_INITIALIZER;
static char why_no_device[WHY_BYTES];
static atomic_uint threads_starting;
static atomic_bool ever_started, exit_work_pending;

static void in_forked_child(void)
{
    if (atomic_load(&ever_started) || atomic_load(&threads_starting) > 0)
        atomic_store(&wr_current_phase, WR_PHASE_FORKED);
}

/* At load, since a handler that the first call adds can miss a fork that is under way. */
__attribute__((constructor(101))) static void watch_fork(void)
{
    (void)pthread_atfork(NULL, NULL, in_forked_child);
}

/* No stream is asked: the program may have destroyed one that it lent, or reset the device. */
static void finish_exit_work(void)
{
    wr_error_mute();
    for (int i = 0; i < wr_device_count; i++)
        if (wr_device_if_open(i) != NULL)
            (void)wr_active->device_sync(i);
    wr_error_unmute();
    atomic_store(&exit_work_pending, false);
}

static void await_exit_work(uint64_t deadline)
{
    for (unsigned round = 0; atomic_load(&exit_work_pending) && wr_clock_ns() < deadline;)
        wr_backoff(&round);
}

weir_status wr_await_exit_work(void)
{
    await_exit_work(UINT64_MAX);
    return WEIR_OK;
}

/* Later handlers may free what pending work uses, but run after the vendor's own, so the wait must
 * start here. It is on another thread, so that work which never ends cannot keep the process. */
static void at_exit(void)
{
    wr_phase phase = atomic_load(&wr_current_phase);

    if (phase == WR_PHASE_FORKED)
        return;
    wr_threads_detach();
    if (phase == WR_PHASE_RUNNING && wr_active != NULL) {
        atomic_store(&exit_work_pending, !wr_self.in_callback);
        if (!wr_self.in_callback && wr_thread_spawn("weir-exit", finish_exit_work) != WEIR_OK)
            finish_exit_work();
        await_exit_work(wr_clock_ns() + EXIT_PATIENCE_NS);
        for (size_t i = wr_layer_count; i-- > 0;)
            if (wr_layers[i]->exiting != NULL)
                wr_layers[i]->exiting();
    }
    atomic_store(&wr_current_phase, WR_PHASE_EXITING);
}

/* After each step at which the vendor may have registered an exit handler: handlers run in reverse
 * order, and weir's must come first. */
static void watch_exit(void)
{
    (void)atexit(at_exit);
}

static weir_status watch_exit_once_open(wr_device *device)
{
    static bool watching[WR_MAX_DEVICES];

    if (wr_active->is_gpu && !watching[device->index])
        watch_exit();
    watching[device->index] = true;
    return WEIR_OK;
}

const wr_layer wr_exit_layer = {.open_device = watch_exit_once_open};

/* `*choice` is an index into wr_backends, or -1 for each in turn. */
static weir_status configure(int *choice)
{
    const char *names[MAX_BACKENDS + 1] = {NULL};
    bool logging = false;

    WR_TRY(wr_env_switch("WEIR_LOG", &logging));
    atomic_store(&wr_logging, logging);
    for (size_t i = 0; i < MAX_BACKENDS && wr_backends[i] != NULL; i++)
        names[i] = wr_backends[i]->name;
    *choice = -1;
    if (wr_env_word("WEIR_BACKEND", names, choice) != WEIR_OK)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "%s (the backends built)", wr_error_cause());
    for (size_t i = 0; i < wr_layer_count; i++)
        if (wr_layers[i]->configure != NULL)
            WR_TRY(wr_layers[i]->configure());
    return WEIR_OK;
}

static void stop_backend(size_t layers_started)
{
    const wr_backend *backend = wr_active;

    wr_devices_close();
    while (layers_started-- > 0)
        if (wr_layers[layers_started]->stop != NULL)
            wr_layers[layers_started]->stop();
    if (backend->stop != NULL)
        backend->stop();
    wr_threads_join();
    wr_devices_reset(NULL, 0, "weir has been shut down");
}

static weir_status start_backend(const wr_backend *backend)
{
    static bool watching_exit;
    int count = 0;

    WR_TRY(backend->start(&count));
    if (!watching_exit)
        watch_exit();
    watching_exit = true;
    wr_devices_reset(backend, count, NULL);
    for (size_t i = 0; i < wr_layer_count; i++) {
        weir_status status = wr_layers[i]->start != NULL ? wr_layers[i]->start() : WEIR_OK;
        if (status != WEIR_OK) {
            stop_backend(i);
            return status;
        }
    }
    for (size_t i = 0; i < wr_layer_count; i++)
        if (wr_layers[i]->started != NULL)
            wr_layers[i]->started();
    return WEIR_OK;
}

static weir_status start(void)
{
    int choice = -1;

    WR_TRY(configure(&choice));
    wr_threads_find_cpus();
    bool is_first = !atomic_exchange(&ever_started, true);
    why_no_device[0] = '\0';
    for (size_t rank = 0; wr_backend_ranked(rank) != NULL; rank++) {
        const wr_backend *backend = wr_backend_ranked(rank);

        if (choice >= 0 && backend != wr_backends[choice])
            continue;
        weir_status status = start_backend(backend);
        if (status == WEIR_OK && !backend->is_gpu && why_no_device[0] != '\0' && is_first)
            wr_log_no_gpu(why_no_device);
        if (status != WEIR_ERR_NO_DEVICE)
            return status;
        size_t used = strlen(why_no_device);
        (void)snprintf(why_no_device + used, WHY_BYTES - used, "%s%s: %s", used > 0 ? "; " : "",
                       backend->name, wr_error_cause());
        wr_error_clear(); /* the call that started weir has not failed */
    }
    wr_devices_reset(NULL, 0, why_no_device);
    return WEIR_OK;
}

bool wr_made_room(bool already)
{
    bool worth_trying = !already && !wr_self.failure_is_final && weir_error_native() != 0;
    bool made = false;
    int cancel_state = 0;

    wr_self.failure_is_final = false;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    for (size_t i = 0; worth_trying && i < wr_layer_count; i++)
        made |= wr_layers[i]->make_room != NULL && wr_layers[i]->make_room();
    pthread_setcancelstate(cancel_state, NULL);
    if (made)
        wr_error_withdraw();
    return made;
}

static weir_status check_permitted(void)
{
    wr_phase phase = atomic_load(&wr_current_phase);

    if (phase == WR_PHASE_FORKED)
        return wr_fail(WEIR_ERR_NOT_PERMITTED,
                       "this process was forked after weir had started, and "
                       "a GPU does not survive that; fork first, or exec");
    if (phase == WR_PHASE_EXITING)
        return wr_fail(WEIR_ERR_NOT_PERMITTED, "the process is exiting");
    if (wr_self.in_callback)
        return wr_fail(WEIR_ERR_NOT_PERMITTED, "weir cannot be called inside a stream callback; "
                                               "weir_stream_defer runs a function that may");
    return WEIR_OK;
}

weir_status wr_enter_slowly(void)
{
    weir_status status = WEIR_OK;

    WR_TRY(check_permitted());
    atomic_fetch_add(&threads_starting, 1);
    pthread_mutex_lock(&life_lock);
    if (atomic_load(&wr_current_phase) == WR_PHASE_IDLE) {
        status = WR_UNCANCELLED(start());
        if (status == WEIR_OK)
            atomic_store(&wr_current_phase, WR_PHASE_RUNNING);
    }
    pthread_mutex_unlock(&life_lock);
    atomic_fetch_sub(&threads_starting, 1);
    return status;
}

bool wr_life_hold(void)
{
    /* Checked before locking too: in a forked child the lock's holder may not exist. */
    if (atomic_load(&wr_current_phase) != WR_PHASE_RUNNING)
        return false;
    pthread_mutex_lock(&life_lock);
    if (atomic_load(&wr_current_phase) == WR_PHASE_RUNNING)
        return true;
    pthread_mutex_unlock(&life_lock);
    return false;
}

void wr_life_release(void)
{
    pthread_mutex_unlock(&life_lock);
}

static weir_status shut_down(void)
{
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;

    if (wr_self.in_deferred)
        return wr_fail(WEIR_ERR_NOT_PERMITTED, "weir cannot be shut down in a deferred function");
    pthread_mutex_lock(&one_at_a_time);
    /* Outside life_lock, since deferred functions run here and may start or join threads. */
    for (size_t i = 0; wr_active != NULL && i < wr_layer_count; i++)
        if (wr_layers[i]->quiesce != NULL)
            wr_layers[i]->quiesce();
    if (wr_life_hold()) {
        wr_error_mute();
        if (wr_active != NULL)
            stop_backend(wr_layer_count);
        wr_error_unmute();
        atomic_store(&wr_current_phase, WR_PHASE_IDLE);
        wr_life_release();
    }
    pthread_mutex_unlock(&one_at_a_time);

    if (atomic_exchange(&wr_lost_devices, 0) == 0)
        return WEIR_OK;
    return wr_fail(WEIR_ERR_DEVICE_FAULT, "weir is shut down, but a device was lost before that");
}

weir_status weir_shutdown(void)
{
    if (atomic_load(&wr_current_phase) == WR_PHASE_IDLE)
        return WEIR_OK;
    WR_RETURN_RELEASE(shut_down(), "%s", "");
}

const char *weir_backend_name(void)
{
    if (atomic_load(&wr_current_phase) == WR_PHASE_IDLE)
        (void)wr_enter(__func__, __builtin_return_address(0));
    return atomic_load(&wr_current_phase) != WR_PHASE_IDLE && wr_active != NULL ? wr_active->name
                                                                                : "none";
}

#define TEXT(number) #number
#define DOTTED(major, minor, patch) TEXT(major) "." TEXT(minor) "." TEXT(patch)

const char *weir_version(void)
{
    return DOTTED(WEIR_VERSION_MAJOR, WEIR_VERSION_MINOR, WEIR_VERSION_PATCH);
}
