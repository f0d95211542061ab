/* Devices, their contexts, and the objects that a context owns. */
#include "sim.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

/* A real reset takes longer still, and weir relies on the clock having ticked meanwhile. */
enum { RESET_NS = 25000000 };

SIM_THREAD_LOCAL sim_context *sim_current;
SIM_THREAD_LOCAL int sim_pushed;

static sim_context primaries[DOUBLE_DEVICES] = {{.device = 0}, {.device = 1}};
static sim_context *created;
static sim_object *objects;
static unsigned long long latest_id;

int sim_check_device(int device)
{
    return device >= 0 && device < sim.devices ? SIM_OK : SIM_INVALID_DEVICE;
}

sim_context *sim_primary(int device)
{
    return &primaries[device];
}

sim_context *sim_context_new(int device)
{
    sim_context *context = sim_new(sizeof(*context));

    context->device = device;
    context->next = created;
    created = context;
    sim_context_start(context);
    return context;
}

void sim_context_start(sim_context *context)
{
    static const size_t default_limits[] = {1024, 1 << 20, 8 << 20}; /* stack, printf, heap */

    if (context->id != 0)
        return;
    context->id = ++latest_id;
    context->reaches_peer = false;
    memcpy(context->limits, default_limits, sizeof(default_limits));
    context->null_stream = sim_stream_new(context, false);
    sim.live_objects--; /* nobody is to release it */
    sim.was_used[context->device] = true;
}

void sim_context_end(sim_context *context, bool on_purpose)
{
    if (context->id == 0)
        return;
    (void)sim_drain(context);
    context->id = 0;
    context->null_stream->object.destroyed = true;

    long ended = (long)sim_blocks_release(context);
    for (sim_object *object = objects; object; object = object->next) {
        if (object->context == context && !object->destroyed) {
            object->destroyed = true;
            ended += object->type != SIM_FUNCTION;
        }
    }
    if (on_purpose) {
        sim.live_objects -= ended;
        nanosleep(&(struct timespec){.tv_nsec = RESET_NS}, NULL);
    }
    for (int device = 0; device < DOUBLE_DEVICES; device++)
        primaries[device].reaches_peer = false;
}

/* ROCm 7 keeps one error for the process. */
void sim_context_fault(sim_context *context)
{
    context->fault = sim.fault_code;
    for (int device = 0; sim_is_amd() && device < DOUBLE_DEVICES; device++)
        primaries[device].fault = sim.fault_code;
}

/* An AMD thread silently starts on device 0. */
int sim_current_device(void)
{
    if (sim_current)
        return sim_current->device;
    return sim_is_amd() ? 0 : -1;
}

int sim_context_get(sim_context **context)
{
    if (sim_is_amd()) {
        *context = sim_primary(sim_current_device());
        sim_context_start(*context);
        return SIM_OK;
    }
    if (!sim_current)
        return SIM_INVALID_CONTEXT;
    *context = sim_current;
    return sim_current->id != 0 ? SIM_OK : SIM_CONTEXT_DESTROYED;
}

int sim_can_reach(int device, int peer, int *can)
{
    SIM_TRY(sim_check_device(device));
    SIM_TRY(sim_check_device(peer));
    return SIM_ANSWER(can, sim.has_peers && device != peer);
}

int sim_enable_peer(int peer)
{
    sim_context *context;
    int can;

    SIM_TRY(sim_context_get(&context));
    SIM_TRY(sim_can_reach(context->device, peer, &can));
    if (!can)
        return sim_is_amd() ? SIM_INVALID_DEVICE : SIM_PEER_UNSUPPORTED;
    if (context->reaches_peer)
        return SIM_PEER_ALREADY_ENABLED;
    return SIM_ANSWER(&context->reaches_peer, true);
}

static int find_limit(unsigned limit, sim_context **context)
{
    SIM_TRY(sim_context_get(context));
    return limit < sizeof((*context)->limits) / sizeof(size_t) ? SIM_OK : SIM_INVALID_VALUE;
}

int sim_limit_get(unsigned limit, size_t *value)
{
    sim_context *context;

    SIM_TRY(find_limit(limit, &context));
    return SIM_ANSWER(value, context->limits[limit]);
}

int sim_limit_set(unsigned limit, size_t value)
{
    sim_context *context;

    SIM_TRY(find_limit(limit, &context));
    if (value > SIM_DEVICE_BYTES)
        return SIM_INVALID_VALUE;
    SIM_TRY(sim_drain(context));
    return SIM_ANSWER(&context->limits[limit], value);
}

/* In a PCI domain that no machine has, and in each vendor's case. */
int sim_bus_id(int device, char *text, int size)
{
    SIM_TRY(sim_check_device(device));
    (void)snprintf(text, (size_t)size, "%s:0%d:00.0", sim_is_amd() ? "fffe" : "FFFE", device);
    return SIM_OK;
}

int sim_uuid(int device, char bytes[16])
{
    SIM_TRY(sim_check_device(device));
    memset(bytes, 'a' + device, 16);
    return SIM_OK;
}

void *sim_object_new(sim_type type, size_t size, sim_context *context)
{
    sim_object *object = sim_new(size);

    *object = (sim_object){.type = type, .context = context, .next = objects};
    objects = object;
    sim.live_objects += type != SIM_FUNCTION;
    return object;
}

int sim_object_check(const void *handle, sim_type type)
{
    const sim_object *object = handle;

    if (!object)
        return SIM_INVALID_HANDLE;
    if (object->type != type)
        sim_trap("handle %p is of another type", handle);
    if (object->destroyed)
        sim_trap("handle %p was destroyed", handle);
    return object->context->fault;
}

void sim_object_destroy(sim_object *object)
{
    object->destroyed = true;
    sim.live_objects--;
}
