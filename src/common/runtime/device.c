/* The table of devices, and each one's first use. */
#include "common/runtime/device.h"

#include "common/base/error.h"
#include "common/base/thread.h"
#include "common/runtime/layer.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

enum { VENDORS_ONE_PROCESS_MODE = 3 };

const wr_backend *wr_active;
int wr_device_count;

static wr_device devices[WR_MAX_DEVICES];
static const char *why_no_device;

void wr_devices_reset(const wr_backend *backend, int count, const char *why_none)
{
    for (int i = 0; i < wr_device_count; i++)
        pthread_mutex_destroy(&devices[i].opening);
    wr_active = backend;
    wr_device_count = count < WR_MAX_DEVICES ? count : WR_MAX_DEVICES;
    why_no_device = why_none;
    for (int i = 0; i < wr_device_count; i++) {
        devices[i] = (wr_device){.index = i};
        pthread_mutex_init(&devices[i].opening, NULL);
    }
}

/* Neither vendor reports this on every version, but Linux does. */
static int64_t numa_node(const char *pci_bus_id)
{
    char path[WR_TEXT_BYTES + 64];
    char line[32];
    int64_t node = -1;

    (void)snprintf(path, sizeof(path), "/sys/bus/pci/devices/%s/numa_node", pci_bus_id);
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return node;
    if (fgets(line, sizeof(line), file) != NULL && isdigit((unsigned char)line[0]))
        node = strtol(line, NULL, 10);
    (void)fclose(file);
    return node;
}

static weir_status describe(wr_device *device)
{
    char *pci_bus_id = device->texts[WEIR_DEVICE_PCI_BUS_ID];

    for (int which = 0; which < WR_DEVICE_TEXTS; which++)
        WR_TRY(wr_active->device_text(device->index, which, device->texts[which]));
    /* The vendors differ in case; Linux and hwloc use lower. */
    for (char *digit = pci_bus_id; *digit != '\0'; digit++)
        *digit = (char)tolower((unsigned char)*digit);
    for (int attr = 0; attr < WR_DEVICE_ATTRS; attr++)
        if (attr != WEIR_DEVICE_NUMA_NODE)
            WR_TRY(wr_active->device_attr(device->index, attr, &device->attrs[attr]));
    if (device->attrs[WEIR_DEVICE_COMPUTE_MODE] == VENDORS_ONE_PROCESS_MODE)
        device->attrs[WEIR_DEVICE_COMPUTE_MODE] = 1;
    device->attrs[WEIR_DEVICE_NUMA_NODE] = numa_node(pci_bus_id);
    return WEIR_OK;
}

static void close_layer(size_t layer, wr_device *device)
{
    if (wr_layers[layer]->close_device != NULL)
        wr_layers[layer]->close_device(device);
}

static weir_status open_layers(wr_device *device)
{
    WR_TRY(wr_active->device_open(device->index));
    for (size_t i = 0; i < wr_layer_count; i++) {
        weir_status status =
            wr_layers[i]->open_device ? wr_layers[i]->open_device(device) : WEIR_OK;
        if (status != WEIR_OK) {
            wr_error_mute();
            while (i-- > 0)
                close_layer(i, device);
            wr_active->device_close(device->index);
            wr_error_unmute();
            return status;
        }
    }
    return WEIR_OK;
}

static weir_status once(wr_device *device, atomic_bool *done, weir_status (*step)(wr_device *))
{
    weir_status status = WEIR_OK;

    if (WR_LIKELY(atomic_load_explicit(done, memory_order_acquire)))
        return WEIR_OK;
    pthread_mutex_lock(&device->opening);
    if (!atomic_load(done)) {
        status = WR_UNCANCELLED(step(device));
        atomic_store(done, status == WEIR_OK);
    }
    pthread_mutex_unlock(&device->opening);
    return status;
}

static weir_status check_any_device(void)
{
    if (WR_UNLIKELY(wr_active == NULL))
        return wr_fail(WEIR_ERR_NO_DEVICE, "there is no device: %s", why_no_device);
    return WEIR_OK;
}

weir_status wr_device_find(int index, wr_device **device)
{
    WR_TRY(check_any_device());
    if (index < 0 || index >= wr_device_count)
        return wr_fail(WEIR_ERR_INVALID_DEVICE, "there is no device %d; the %s backend has %d",
                       index, wr_active->name, wr_device_count);
    *device = &devices[index];
    return once(*device, &(*device)->described, describe);
}

weir_status wr_device_open(int index, wr_device **device)
{
    WR_TRY(wr_device_find(index, device));
    return once(*device, &(*device)->open, open_layers);
}

weir_status wr_device_current(int *index)
{
    WR_TRY(check_any_device());
    return wr_active->current_get(index);
}

weir_status wr_device_open_current(wr_device **device)
{
    int index = 0;

    WR_TRY(wr_device_current(&index));
    return wr_device_open(index, device);
}

wr_device *wr_device_if_open(int index)
{
    bool open = index >= 0 && index < wr_device_count && atomic_load(&devices[index].open);

    return open ? &devices[index] : NULL;
}

void wr_devices_close(void)
{
    /* Layer by layer, since a layer may hold things of one device on behalf of another. */
    for (size_t layer = wr_layer_count; layer-- > 0;)
        for (int i = 0; i < wr_device_count; i++)
            if (atomic_load(&devices[i].open))
                close_layer(layer, &devices[i]);
    for (int i = 0; i < wr_device_count; i++)
        if (atomic_exchange(&devices[i].open, false))
            wr_active->device_close(i);
}
