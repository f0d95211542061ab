/* What every entry point goes through: start-up, process life, injected failures, HIP's slot. */
#include "graph.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct double_control sim;
pthread_mutex_t sim_lock = PTHREAD_MUTEX_INITIALIZER;
int sim_refusal;
SIM_THREAD_LOCAL int sim_last_error;
SIM_THREAD_LOCAL bool sim_in_callback;

static SIM_THREAD_LOCAL const char *call_name = "a stream";
static bool started, forked, torn_down;

void sim_trap(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    (void)fprintf(stderr, "test double: trap in %s: ", call_name);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    abort();
}

void *sim_new(size_t size)
{
    void *memory = calloc(1, size);

    if (!memory)
        sim_trap("the double itself is out of memory");
    return memory;
}

const char *sim_error_name(int code)
{
    return code == SIM_OK ? "success" : "an error of the test double";
}

static int unread_error(void)
{
    return sim_last_error;
}

static void check_thread(void)
{
    if (sim_last_error != SIM_OK)
        sim_trap("error %d was left in the last-error slot", sim_last_error);
    if (sim_pushed != 0)
        sim_trap("a context was left pushed");
}

__attribute__((constructor)) static void set_defaults(void)
{
    const char *words = getenv("WEIR_DOUBLE");

    sim.devices = DOUBLE_DEVICES;
    sim.fault_code = SIM_ILLEGAL_ADDRESS;
    sim.has_peers = !(words && strstr(words, "no-peers"));
    sim.current_device = sim_current_device;
    sim.unread_error = unread_error;
    sim.check_thread = check_thread;
    sim_identify();
    if (sim_is_amd() && words && strstr(words, "rocm7"))
        sim.rocm = 700;
}

struct double_control *double_control(void)
{
    return &sim;
}

static void note_fork(void)
{
    forked = true;
}

static void tear_down(void)
{
    if (forked)
        return;
    pthread_mutex_lock(&sim_lock);
    torn_down = true;
    pthread_mutex_unlock(&sim_lock);
}

static int start(void)
{
    if (started)
        return SIM_OK;
    if (sim.start_error != SIM_OK)
        return sim.start_error;
    if (sim.devices == 0)
        return SIM_NO_DEVICE;
    if (pthread_atfork(NULL, NULL, note_fork) != 0 || atexit(tear_down) != 0)
        return SIM_OUT_OF_MEMORY;
    started = true;
    return SIM_OK;
}

static bool is_chosen_to_fail(const char *name)
{
    if (sim.fail_only && strncmp(name, sim.fail_only, strlen(sim.fail_only)) != 0)
        return false;
    return sim.fail_at > 0 && --sim.fail_at == 0;
}

static int admit(const char *name, sim_call kind)
{
    if (sim.is_stub)
        return SIM_STUB_LIBRARY;
    if (is_chosen_to_fail(name)) {
        sim.failed_call = name;
        sim.refused_releases += kind == SIM_RELEASES;
        return sim.fail_with;
    }
    if (kind == SIM_BEFORE_START)
        return SIM_OK;
    if (kind == SIM_STARTS || sim_is_amd())
        SIM_TRY(start());
    if (!started)
        return SIM_NOT_INITIALIZED;
    SIM_TRY(sim_capture_admit(name));
    /* After a fault ROCm 7 fails its questions too. */
    if (sim_is_amd())
        return sim_primary(0)->fault;
    return kind >= SIM_WORKS && sim_current && !strstr(name, "PrimaryCtx") ? sim_current->fault
                                                                           : SIM_OK;
}

static void note_called(const char *name)
{
    const char **entry = sim.called;

    while (*entry && *entry != name)
        entry++;
    *entry = name;
}

bool sim_enter(const char *name, sim_call kind)
{
    call_name = name;
    if (forked)
        sim_trap("called in a child that was forked after the start");
    if (sim_in_callback)
        sim_trap("called inside a stream callback");
    pthread_mutex_lock(&sim_lock);
    if (torn_down)
        sim_trap("called after the library's own exit handler");
    note_called(name);
    sim_refusal = admit(name, kind);
    return sim_refusal == SIM_OK;
}

int sim_leave(int code)
{
    bool is_failure = code != SIM_OK && code != SIM_NOT_READY;

    /* Before ROCm 7 every outcome takes the slot, success too. */
    if (sim_is_amd() && (is_failure || sim.rocm < 700))
        sim_last_error = code;
    pthread_mutex_unlock(&sim_lock);
    return code;
}
