#include "pool_trace.h"

#include "random.h"

weir_status pool_trace_run(uint64_t seed, int steps, size_t live, struct pool_trace_peaks *peaks)
{
    struct test_random random = test_random_seed(seed);
    void *blocks[POOL_TRACE_MAX_LIVE] = {0};
    size_t sizes[POOL_TRACE_MAX_LIVE] = {0};
    size_t used = 0;
    weir_stream stream = NULL;
    weir_status status = weir_stream_create(0, WEIR_STREAM_NONBLOCKING, &stream);

    *peaks = (struct pool_trace_peaks){0};
    for (int step = 0; step < steps && status == WEIR_OK; step++) {
        size_t place = test_random_below(&random, live);

        used -= sizes[place];
        sizes[place] = test_random_size(&random, 256, (size_t)256 << 20);
        used += sizes[place];
        if (used > peaks->used)
            peaks->used = used;
        status = weir_free_async(blocks[place], stream);
        if (status == WEIR_OK)
            status = weir_malloc_async(WEIR_MEMORY_DEVICE, sizes[place], stream, &blocks[place]);
    }
    for (size_t place = 0; place < live && status == WEIR_OK; place++)
        status = weir_free_async(blocks[place], stream);
    if (status == WEIR_OK)
        status = weir_stream_destroy(stream);
    if (status != WEIR_OK)
        return status;
    return weir_pool_get_stat(0, WEIR_MEMORY_DEVICE, WEIR_POOL_PEAK_RESERVED_BYTES,
                              &peaks->reserved);
}
