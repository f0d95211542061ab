/* Every function, given NULL, bad devices, unknown flags and enums, and sizes that overflow (R1).
 */
#include "tests/support/harness.h"

#include <limits.h>

#define INVALID(...) ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, __VA_ARGS__)
#define NO_SUCH_DEVICE(...) ASSERT_REFUSED(WEIR_ERR_INVALID_DEVICE, __VA_ARGS__)

/* One of each kind of output, to show that a refused call writes none. */
struct outputs {
    int number;
    bool answer;
    int64_t value;
    size_t size, other_size;
    const char *text;
    void *ptr;
    weir_stream stream;
    weir_event event;
    weir_module module;
};

static struct outputs out;

static void expect_outputs_untouched(void)
{
    ASSERT_BYTES(&out, 1, sizeof(out));
}

static void mark_outputs(void)
{
    memset(&out, 1, sizeof(out));
}

TEST(bad_value, null_where_a_pointer_is_needed, NEEDS_NOTHING)
{
    weir_stream stream = test_stream(0, 0);
    weir_event event = test_event(WEIR_EVENT_TIMING);

    mark_outputs();
    ASSERT_OK(weir_event_record(event, stream));
    ASSERT_OK(weir_event_sync(event));
    INVALID(weir_device_count, NULL);
    INVALID(weir_device_get, NULL);
    INVALID(weir_device_get_attr, 0, WEIR_DEVICE_WARP_SIZE, NULL);
    INVALID(weir_device_get_text, 0, WEIR_DEVICE_NAME, NULL);
    INVALID(weir_device_get_limit, 0, WEIR_LIMIT_STACK_BYTES, NULL);
    INVALID(weir_device_memory, 0, NULL, NULL);
    INVALID(weir_peer_query, 0, test_machine.devices - 1, NULL);
    INVALID(weir_stream_create, 0, 0, NULL);
    INVALID(weir_stream_query, stream, NULL);
    INVALID(weir_stream_device, stream, NULL);
    INVALID(weir_stream_set_name, stream, NULL);
    INVALID(weir_stream_callback, stream, NULL, NULL);
    INVALID(weir_stream_defer, stream, NULL, NULL);
    INVALID(weir_stream_wrap, 0, NULL, 0, NULL);
    INVALID(weir_stream_native, stream, NULL);
    INVALID(weir_stream_null, 0, NULL);
    INVALID(weir_stream_per_thread, 0, NULL);
    INVALID(weir_stream_transfer, WEIR_HOST, 0, NULL);
    INVALID(weir_stream_owned, stream, NULL);
    INVALID(weir_thread_query, 0, NULL);
    INVALID(weir_queue_get, 0, 1, NULL);
    INVALID(weir_queue_find, 0, WEIR_QUEUE_SYNC, NULL);
    ASSERT_STATUS(weir_queue_find(0, 1, &out.stream), WEIR_ERR_NOT_FOUND);
    INVALID(weir_event_create, 0, NULL);
    INVALID(weir_event_query, event, NULL);
    INVALID(weir_event_elapsed, event, event, NULL);
    INVALID(weir_event_native, event, NULL);
    INVALID(weir_malloc, 0, WEIR_MEMORY_DEVICE, KIB, NULL);
    INVALID(weir_malloc_async, WEIR_MEMORY_DEVICE, KIB, stream, NULL);
    INVALID(weir_upload_async, "text", 4, stream, NULL);
    INVALID(weir_pool_get_stat, 0, WEIR_MEMORY_DEVICE, WEIR_POOL_USED_BYTES, NULL);
    INVALID(weir_host_register, NULL, KIB);
    INVALID(weir_pointer_query, &out, NULL);
    ASSERT_EQ(test_pool_stat(0, WEIR_MEMORY_DEVICE, WEIR_POOL_USED_BYTES), 0);
    weir_range_push(NULL);
    weir_range_pop();
    weir_range_pop();
    expect_outputs_untouched();
}

TEST(bad_value, null_in_a_copy_or_fill, NEEDS_NOTHING)
{
    char *memory = test_alloc(0, WEIR_MEMORY_DEVICE, KIB);

    for (int side = 0; side < 2; side++) {
        char *dst = side == 0 ? NULL : memory;
        const char *src = side == 0 ? memory : NULL;
        const weir_copy item = {dst, src, 8};
        const weir_copy3d box = {dst, 16, 64, src, 16, 64, 8, 2, 2};

        INVALID(weir_memcpy, dst, src, 8);
        INVALID(weir_memcpy_async, dst, src, 8, NULL);
        INVALID(weir_memcpy2d, dst, 16, src, 16, 8, 2);
        INVALID(weir_memcpy2d_async, dst, 16, src, 16, 8, 2, NULL);
        INVALID(weir_memcpy3d, &box);
        INVALID(weir_memcpy3d_async, &box, NULL);
        INVALID(weir_memcpy_batch_async, &item, 1, NULL);
        INVALID(weir_memcpy3d_batch_async, &box, 1, NULL);
        INVALID(weir_fill_async, dst, side == 0 ? "abc" : NULL, 3, 4, NULL);
        INVALID(weir_fill3d_async, dst, 16, 64, side == 0 ? "abc" : NULL, 3, 4, 2, 2, NULL);
    }
    INVALID(weir_memcpy3d, NULL);
    INVALID(weir_memcpy3d_async, NULL, NULL);
    INVALID(weir_memcpy_batch_async, NULL, 1, NULL);
    INVALID(weir_memcpy3d_batch_async, NULL, 1, NULL);
    INVALID(weir_memset, NULL, 0, 8);
    INVALID(weir_memset_async, NULL, 0, 8, NULL);
    INVALID(weir_memset2d_async, NULL, 16, 0, 8, 2, NULL);
}

TEST(bad_value, null_and_bad_enums_for_modules_and_kernels, NEEDS_KERNELS)
{
    static const char source[] = "__device__ int cell;\n"
                                 "extern \"C\" __global__ void set(int value) { cell = value; }\n";
    const weir_dim3 one = {1, 1, 1};
    weir_module module = test_module(0, source, NULL);
    weir_kernel kernel;

    mark_outputs();
    ASSERT_OK(weir_module_kernel(module, "set", &kernel));
    INVALID(weir_module_compile, 0, NULL, "name.cu", NULL, &out.module);
    INVALID(weir_module_compile, 0, source, "name.cu", NULL, NULL);
    INVALID(weir_module_load, 0, NULL, KIB, &out.module);
    INVALID(weir_module_load, 0, source, sizeof(source), NULL);
    INVALID(weir_module_load_file, 0, NULL, &out.module);
    INVALID(weir_module_load_file, 0, "/dev/null", NULL);
    INVALID(weir_module_link, 0, NULL, 1, &out.module);
    INVALID(weir_module_link, 0, &((weir_image){source, sizeof(source)}), 1, NULL);
    INVALID(weir_module_kernel, module, NULL, &kernel);
    INVALID(weir_module_kernel, module, "set", NULL);
    INVALID(weir_module_global, module, NULL, &out.ptr, &out.size);
    INVALID(weir_kernel_get_attr, kernel, WEIR_KERNEL_REGISTERS, NULL);
    INVALID(weir_kernel_get_attr, kernel, (weir_kernel_attr)-1, &out.value);
    INVALID(weir_kernel_get_attr, kernel, (weir_kernel_attr)1000, &out.value);
    INVALID(weir_kernel_occupancy, kernel, 32, 0, NULL);
    INVALID(weir_kernel_suggest_block, kernel, 0, NULL, NULL);
    INVALID(weir_launch, kernel, one, one, 0, NULL, NULL);
    expect_outputs_untouched();
}

static void refuse_device(int bad)
{
    const weir_image image = {"image", 6};

    NO_SUCH_DEVICE(weir_device_set, bad);
    NO_SUCH_DEVICE(weir_device_get_attr, bad, WEIR_DEVICE_WARP_SIZE, &out.value);
    NO_SUCH_DEVICE(weir_device_get_text, bad, WEIR_DEVICE_NAME, &out.text);
    NO_SUCH_DEVICE(weir_device_get_limit, bad, WEIR_LIMIT_STACK_BYTES, &out.size);
    NO_SUCH_DEVICE(weir_device_set_limit, bad, WEIR_LIMIT_STACK_BYTES, KIB);
    NO_SUCH_DEVICE(weir_device_memory, bad, &out.size, &out.other_size);
    NO_SUCH_DEVICE(weir_device_sync, bad);
    NO_SUCH_DEVICE(weir_peer_query, bad, 0, &out.answer);
    NO_SUCH_DEVICE(weir_peer_query, 0, bad, &out.answer);
    NO_SUCH_DEVICE(weir_peer_enable, bad, 0);
    NO_SUCH_DEVICE(weir_peer_enable, 0, bad);
    NO_SUCH_DEVICE(weir_stream_create, bad, 0, &out.stream);
    NO_SUCH_DEVICE(weir_stream_wrap, bad, NULL, 0, &out.stream);
    NO_SUCH_DEVICE(weir_stream_null, bad, &out.stream);
    NO_SUCH_DEVICE(weir_stream_per_thread, bad, &out.stream);
    NO_SUCH_DEVICE(weir_thread_sync, bad);
    NO_SUCH_DEVICE(weir_thread_query, bad, &out.answer);
    NO_SUCH_DEVICE(weir_queue_get, bad, 1, &out.stream);
    NO_SUCH_DEVICE(weir_queue_find, bad, 1, &out.stream);
    NO_SUCH_DEVICE(weir_queue_unbind, bad, 1);
    NO_SUCH_DEVICE(weir_malloc, bad, WEIR_MEMORY_DEVICE, KIB, &out.ptr);
    NO_SUCH_DEVICE(weir_pool_get_stat, bad, WEIR_MEMORY_DEVICE, WEIR_POOL_USED_BYTES, &out.size);
    NO_SUCH_DEVICE(weir_pool_set_limit, bad, WEIR_MEMORY_DEVICE, 0);
    NO_SUCH_DEVICE(weir_pool_trim, bad, WEIR_MEMORY_DEVICE, 0);
    NO_SUCH_DEVICE(weir_module_compile, bad, "", "name.cu", NULL, &out.module);
    NO_SUCH_DEVICE(weir_module_load, bad, image.data, image.size, &out.module);
    NO_SUCH_DEVICE(weir_module_load_file, bad, "/dev/null", &out.module);
    NO_SUCH_DEVICE(weir_module_link, bad, &image, 1, &out.module);
    if (bad == WEIR_HOST)
        return;
    NO_SUCH_DEVICE(weir_stream_transfer, bad, 0, &out.stream);
    NO_SUCH_DEVICE(weir_stream_transfer, 0, bad, &out.stream);
    NO_SUCH_DEVICE(weir_stream_transfer, WEIR_HOST, bad, &out.stream);
    NO_SUCH_DEVICE(weir_malloc, bad, WEIR_MEMORY_PINNED, KIB, &out.ptr);
    NO_SUCH_DEVICE(weir_pool_trim, bad, WEIR_MEMORY_PINNED, 0);
}

TEST(bad_value, a_device_that_does_not_exist, NEEDS_NOTHING)
{
    const int bad[] = {test_machine.devices,   WEIR_HOST, -2, INT_MAX, INT_MIN,
                       WEIR_STREAM_NONBLOCKING};

    mark_outputs();
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        refuse_device(bad[i]);
    expect_outputs_untouched();
}

static void refuse_pool_kind(weir_memory kind)
{
    INVALID(weir_malloc_async, kind, KIB, NULL, &out.ptr);
    INVALID(weir_pool_get_stat, 0, kind, WEIR_POOL_USED_BYTES, &out.size);
    INVALID(weir_pool_set_limit, 0, kind, 0);
    INVALID(weir_pool_trim, 0, kind, 0);
}

TEST(bad_value, unknown_flags_enums_and_queue_numbers, NEEDS_NOTHING)
{
    const unsigned stream_flags =
        WEIR_STREAM_NONBLOCKING | WEIR_STREAM_EXCLUSIVE | WEIR_STREAM_HIGH_PRIORITY;
    const unsigned event_flags = WEIR_EVENT_TIMING | WEIR_EVENT_SLEEP;
    weir_stream stream = test_stream(0, 0);

    mark_outputs();
    for (unsigned flag = 1; flag != 0; flag <<= 1) {
        if (!(flag & stream_flags)) {
            INVALID(weir_stream_create, 0, flag | WEIR_STREAM_EXCLUSIVE, &out.stream);
            INVALID(weir_stream_wrap, 0, NULL, flag, &out.stream);
        }
        if (!(flag & event_flags))
            INVALID(weir_event_create, flag | WEIR_EVENT_SLEEP, &out.event);
    }
    for (int i = 0; i < 4; i++) {
        /* Just past the last constant, and then far outside. */
        const int far[] = {0, -1, INT_MAX, INT_MIN};
#define BEYOND(last) (i == 0 ? (int)(last) + 1 : far[i])
        INVALID(weir_device_get_attr, 0, BEYOND(WEIR_DEVICE_MAX_GRID_Z), &out.value);
        INVALID(weir_device_get_text, 0, BEYOND(WEIR_DEVICE_UUID), &out.text);
        INVALID(weir_device_get_limit, 0, BEYOND(WEIR_LIMIT_HEAP_BYTES), &out.size);
        INVALID(weir_device_set_limit, 0, BEYOND(WEIR_LIMIT_HEAP_BYTES), KIB);
        INVALID(weir_malloc, 0, BEYOND(WEIR_MEMORY_MANAGED), KIB, &out.ptr);
        INVALID(weir_pool_get_stat, 0, WEIR_MEMORY_DEVICE, BEYOND(WEIR_POOL_STAGING_BYTES),
                &out.size);
        refuse_pool_kind(BEYOND(WEIR_MEMORY_MANAGED));
    }
    refuse_pool_kind(WEIR_MEMORY_PAGEABLE);
    refuse_pool_kind(WEIR_MEMORY_MANAGED);
    for (int i = 0; i < 2; i++) {
        int queue = i == 0 ? -3 : INT_MIN;

        INVALID(weir_queue_get, 0, queue, &out.stream);
        INVALID(weir_queue_find, 0, queue, &out.stream);
        INVALID(weir_queue_bind, queue, stream);
        INVALID(weir_queue_unbind, 0, queue);
    }
    expect_outputs_untouched();
}

TEST(bad_value, sizes_that_overflow, NEEDS_UNCHECKED)
{
    static char pageable[KIB];
    const size_t half = SIZE_MAX / 2 + 1;
    char *dst = test_alloc(0, WEIR_MEMORY_DEVICE, KIB);
    const char *src = test_alloc(0, WEIR_MEMORY_DEVICE, KIB);
    const weir_copy item = {dst, src, SIZE_MAX};
    const weir_copy3d box = {dst, 16, half, src, 16, half, 8, 2, 3};

    mark_outputs();
    for (size_t size = SIZE_MAX - 200; size != 0; size += 67) { /* wraps when it is rounded up */
        INVALID(weir_malloc, 0, WEIR_MEMORY_DEVICE, size, &out.ptr);
        INVALID(weir_malloc, 0, WEIR_MEMORY_PINNED, size, &out.ptr);
        INVALID(weir_malloc_async, WEIR_MEMORY_DEVICE, size, NULL, &out.ptr);
        INVALID(weir_malloc_async, WEIR_MEMORY_PINNED, size, NULL, &out.ptr);
        INVALID(weir_upload_async, pageable, size, NULL, &out.ptr);
        INVALID(weir_host_register, pageable, size);
        INVALID(weir_prefetch_async, pageable, size, 0, NULL);
        INVALID(weir_memcpy, pageable, pageable + 1, size);
        INVALID(weir_memset, pageable, 0, size);
    }
    INVALID(weir_memcpy_async, dst, src, SIZE_MAX, NULL);
    INVALID(weir_memcpy2d, dst, half, src, half, 8, 3);
    INVALID(weir_memcpy2d_async, dst, 16, src, 16, 8, half / 8 + 1, NULL);
    INVALID(weir_memcpy3d, &box);
    INVALID(weir_memcpy3d_async, &box, NULL);
    INVALID(weir_memcpy_batch_async, &item, 1, NULL);
    INVALID(weir_memcpy_batch_async, &item, SIZE_MAX, NULL);
    INVALID(weir_memcpy3d_batch_async, &box, 1, NULL);
    INVALID(weir_memcpy3d_batch_async, &box, half, NULL);
    INVALID(weir_memset_async, dst, 0, SIZE_MAX, NULL);
    INVALID(weir_memset2d_async, dst, half, 0, 8, 3, NULL);
    INVALID(weir_fill_async, dst, "ab", 2, half + 1, NULL);
    INVALID(weir_fill3d_async, dst, 16, half, "ab", 2, 4, 2, 3, NULL);
    expect_outputs_untouched();
}
