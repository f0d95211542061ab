#include "relay.h"

void relay_init(struct relay *relay, int device)
{
    weir_stream null_stream;

    relay->cell = test_alloc(device, WEIR_MEMORY_DEVICE, RELAY_BYTES);
    relay->seen = test_alloc(device, WEIR_MEMORY_PINNED, RELAY_BYTES);
    relay->value = 0;
    ASSERT_OK(weir_stream_null(device, &null_stream));
    ASSERT_OK(weir_memset_async(relay->cell, 0, RELAY_BYTES, null_stream));
    relay_read(relay, null_stream);
    ASSERT_OK(weir_stream_sync(null_stream));
}

void relay_write(struct relay *relay, weir_stream stream)
{
    test_hold(&relay->hold, stream);
    ASSERT_OK(weir_memset_async(relay->cell, ++relay->value, RELAY_BYTES, stream));
}

void relay_read(struct relay *relay, weir_stream stream)
{
    ASSERT_OK(weir_memcpy_async(relay->seen, relay->cell, RELAY_BYTES, stream));
}

void relay_expect_ordered(struct relay *relay, weir_stream stream)
{
    relay_read(relay, stream);
    relay_pause();
    ASSERT_MSG(!test_stream_done(stream), "read %d did not wait for the write", relay->value);
    ASSERT_MSG(relay->seen[0] != relay->value, "write %d did not wait for the hold", relay->value);
    test_release(&relay->hold);
    ASSERT_OK(weir_stream_sync(stream));
    ASSERT_BYTES(relay->seen, relay->value, RELAY_BYTES);
}

void relay_finish(struct relay *relay)
{
    weir_pointer_info info;

    test_release(&relay->hold);
    ASSERT_OK(weir_pointer_query(relay->cell, &info));
    ASSERT_OK(weir_device_sync(info.device));
}

void relay_pause(void)
{
    test_sleep_ms(10);
}
