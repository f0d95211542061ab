/* The public calls on devices. */
#include "common/runtime/call.h"
#include "common/runtime/device.h"

static weir_status device_count(int *count)
{
    WR_REQUIRE(count);
    *count = wr_device_count;
    return WEIR_OK;
}

weir_status weir_device_count(int *count)
{
    WR_RETURN(device_count(count), "%p", (void *)count);
}

static weir_status device_set(int index)
{
    wr_device *device = NULL;

    WR_TRY(wr_device_open(index, &device));
    return wr_active->current_set(index);
}

weir_status weir_device_set(int device)
{
    WR_RETURN(device_set(device), "%d", device);
}

static weir_status device_get(int *device)
{
    int current = 0;

    WR_REQUIRE(device);
    WR_TRY(wr_device_current(&current));
    *device = current;
    return WEIR_OK;
}

weir_status weir_device_get(int *device)
{
    WR_RETURN(device_get(device), "%p", (void *)device);
}

static weir_status get_attr(int index, weir_device_attr attr, int64_t *value)
{
    wr_device *device = NULL;

    WR_REQUIRE(value);
    if ((unsigned)attr >= WR_DEVICE_ATTRS)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "%d is no weir_device_attr", (int)attr);
    WR_TRY(wr_device_find(index, &device));
    *value = device->attrs[attr];
    return WEIR_OK;
}

weir_status weir_device_get_attr(int device, weir_device_attr attr, int64_t *value)
{
    WR_RETURN(get_attr(device, attr, value), "%d, %d, %p", device, (int)attr, (void *)value);
}

static weir_status get_text(int index, weir_device_text which, const char **text)
{
    wr_device *device = NULL;

    WR_REQUIRE(text);
    if ((unsigned)which >= WR_DEVICE_TEXTS)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "%d is no weir_device_text", (int)which);
    WR_TRY(wr_device_find(index, &device));
    *text = device->texts[which];
    return WEIR_OK;
}

weir_status weir_device_get_text(int device, weir_device_text which, const char **text)
{
    WR_RETURN(get_text(device, which, text), "%d, %d, %p", device, (int)which, (void *)text);
}

static weir_status open_for_limit(int index, weir_limit limit)
{
    wr_device *device = NULL;

    if ((unsigned)limit > WEIR_LIMIT_HEAP_BYTES)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "%d is no weir_limit", (int)limit);
    return wr_device_open(index, &device);
}

static weir_status get_limit(int index, weir_limit limit, size_t *value)
{
    size_t found = 0;

    WR_REQUIRE(value);
    WR_TRY(open_for_limit(index, limit));
    WR_TRY(wr_active->limit_get(index, limit, &found));
    *value = found;
    return WEIR_OK;
}

weir_status weir_device_get_limit(int device, weir_limit limit, size_t *value)
{
    WR_RETURN(get_limit(device, limit, value), "%d, %d, %p", device, (int)limit, (void *)value);
}

static weir_status set_limit(int index, weir_limit limit, size_t value)
{
    WR_TRY(open_for_limit(index, limit));
    if (value > WR_MAX_ALLOCATION)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "a limit of %zu bytes is beyond any device", value);
    return wr_active->limit_set(index, limit, value);
}

weir_status weir_device_set_limit(int device, weir_limit limit, size_t value)
{
    WR_RETURN(set_limit(device, limit, value), "%d, %d, %zu", device, (int)limit, value);
}

static weir_status device_memory(int index, size_t *free_bytes, size_t *total_bytes)
{
    wr_device *device = NULL;
    size_t available = 0;
    size_t total = 0;

    WR_REQUIRE(free_bytes);
    WR_REQUIRE(total_bytes);
    WR_TRY(wr_device_open(index, &device));
    WR_TRY(wr_active->device_memory(index, &available, &total));
    *free_bytes = available;
    *total_bytes = total;
    return WEIR_OK;
}

weir_status weir_device_memory(int device, size_t *free_bytes, size_t *total_bytes)
{
    WR_RETURN(device_memory(device, free_bytes, total_bytes), "%d, %p, %p", device,
              (void *)free_bytes, (void *)total_bytes);
}

/* A device reaches its own memory, whatever each vendor says of that case. */
static weir_status peer_query(int index, int peer, bool *can_access)
{
    wr_device *device = NULL;
    bool found = true;

    WR_REQUIRE(can_access);
    WR_TRY(wr_device_find(index, &device));
    WR_TRY(wr_device_find(peer, &device));
    if (peer != index)
        WR_TRY(wr_active->peer_query(index, peer, &found));
    *can_access = found;
    return WEIR_OK;
}

weir_status weir_peer_query(int device, int peer, bool *can_access)
{
    WR_RETURN(peer_query(device, peer, can_access), "%d, %d, %p", device, peer, (void *)can_access);
}

weir_status wr_peer_enable(int index, int peer)
{
    wr_device *device = NULL;
    wr_device *other = NULL;
    bool can_access = false;

    WR_TRY(peer_query(index, peer, &can_access));
    if (!can_access)
        return wr_fail(WEIR_ERR_UNSUPPORTED, "device %d has no route to the memory of device %d",
                       index, peer);
    WR_TRY(wr_device_open(index, &device));
    WR_TRY(wr_device_open(peer, &other));
    if (wr_device_reaches(device, peer))
        return WEIR_OK;
    WR_TRY(wr_active->peer_enable(index, peer));
    atomic_fetch_or(&device->peers, (uint64_t)1 << peer);
    return WEIR_OK;
}

weir_status weir_peer_enable(int device, int peer)
{
    WR_RETURN(wr_peer_enable(device, peer), "%d, %d", device, peer);
}
