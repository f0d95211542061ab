#include "every_call.h"

enum { BYTES = 256 };

#define CALL(...) ASSERT_REFUSED(want, __VA_ARGS__)

static void never_runs(void *data)
{
    (void)data;
    FAIL("a refused function ran");
}

void every_call_prepare(struct every_call *objects)
{
    objects->stream = test_stream(0, 0);
    objects->event = test_event(WEIR_EVENT_TIMING);
    objects->device_memory = test_alloc(0, WEIR_MEMORY_DEVICE, BYTES);
    objects->pinned_memory = test_alloc(0, WEIR_MEMORY_PINNED, BYTES);
    ASSERT_OK(weir_graph_begin(objects->stream));
    ASSERT_OK(weir_graph_end(objects->stream, &objects->graph));
    ASSERT_OK(weir_event_record(objects->event, objects->stream));
    ASSERT_OK(weir_stream_sync(objects->stream));
}

static void call_devices(weir_status want)
{
    int number;
    int64_t value;
    size_t size;
    const char *text;
    bool answer;

    CALL(weir_device_count, &number);
    CALL(weir_device_set, 0);
    CALL(weir_device_get, &number);
    CALL(weir_device_get_attr, 0, WEIR_DEVICE_WARP_SIZE, &value);
    CALL(weir_device_get_text, 0, WEIR_DEVICE_NAME, &text);
    CALL(weir_device_get_limit, 0, WEIR_LIMIT_STACK_BYTES, &size);
    CALL(weir_device_set_limit, 0, WEIR_LIMIT_STACK_BYTES, 2048);
    CALL(weir_device_memory, 0, &size, &size);
    CALL(weir_device_sync, 0);
    CALL(weir_peer_query, 0, 0, &answer);
    CALL(weir_peer_enable, 0, 0);
    ASSERT_STATUS(weir_shutdown(), want);
}

static void call_streams(weir_stream stream, weir_event event, weir_status want)
{
    weir_stream made;
    weir_event made_event;
    void *native;
    double milliseconds;
    int device;
    bool answer;

    CALL(weir_stream_create, 0, 0, &made);
    CALL(weir_stream_destroy, stream);
    CALL(weir_stream_destroy_async, stream);
    CALL(weir_stream_sync, stream);
    CALL(weir_stream_query, stream, &answer);
    CALL(weir_stream_device, stream, &device);
    CALL(weir_stream_set_name, stream, "name");
    CALL(weir_stream_wait_event, stream, event);
    CALL(weir_stream_wait_stream, stream, NULL);
    CALL(weir_stream_callback, stream, never_runs, NULL);
    CALL(weir_stream_defer, stream, never_runs, NULL);
    CALL(weir_stream_wrap, 0, NULL, 0, &made);
    CALL(weir_stream_native, stream, &native);
    CALL(weir_stream_null, 0, &made);
    CALL(weir_stream_per_thread, 0, &made);
    CALL(weir_stream_transfer, WEIR_HOST, 0, &made);
    CALL(weir_stream_release, stream);
    CALL(weir_stream_claim, stream);
    CALL(weir_stream_owned, stream, &answer);
    CALL(weir_thread_sync, 0);
    CALL(weir_thread_query, 0, &answer);
    CALL(weir_stream_wait_thread, stream);
    CALL(weir_queue_get, 0, 1, &made);
    CALL(weir_queue_find, 0, 1, &made);
    CALL(weir_queue_bind, 1, stream);
    CALL(weir_queue_unbind, 0, 1);
    CALL(weir_event_create, 0, &made_event);
    CALL(weir_event_destroy, event);
    CALL(weir_event_record, event, stream);
    CALL(weir_event_sync, event);
    CALL(weir_event_query, event, &answer);
    CALL(weir_event_elapsed, event, event, &milliseconds);
    CALL(weir_event_native, event, &native);
}

static void call_memory(char *dst, const char *src, weir_stream stream, weir_status want)
{
    static char pageable[BYTES];
    const weir_copy item = {dst, src, BYTES};
    const weir_copy3d box = {dst, 16, 64, src, 16, 64, 8, 2, 2};
    weir_pointer_info info;
    weir_share share = {0};
    void *ptr;
    size_t size;

    CALL(weir_malloc, 0, WEIR_MEMORY_DEVICE, BYTES, &ptr);
    CALL(weir_free, dst);
    CALL(weir_malloc_async, WEIR_MEMORY_DEVICE, BYTES, stream, &ptr);
    CALL(weir_free_async, dst, stream);
    CALL(weir_upload_async, src, BYTES, stream, &ptr);
    CALL(weir_pool_get_stat, 0, WEIR_MEMORY_DEVICE, WEIR_POOL_USED_BYTES, &size);
    CALL(weir_pool_set_limit, 0, WEIR_MEMORY_DEVICE, GIB);
    CALL(weir_pool_trim, 0, WEIR_MEMORY_DEVICE, 0);
    CALL(weir_memory_export, dst, BYTES, &share);
    CALL(weir_memory_import, 0, &share, &ptr);
    CALL(weir_memory_close, dst);
    CALL(weir_host_register, pageable, BYTES);
    CALL(weir_host_unregister, pageable);
    CALL(weir_prefetch_async, dst, BYTES, 0, stream);
    CALL(weir_pointer_query, dst, &info);
    CALL(weir_memcpy, dst, src, BYTES);
    CALL(weir_memcpy_async, dst, src, BYTES, stream);
    CALL(weir_memcpy2d, dst, 16, src, 16, 8, 2);
    CALL(weir_memcpy2d_async, dst, 16, src, 16, 8, 2, stream);
    CALL(weir_memcpy3d, &box);
    CALL(weir_memcpy3d_async, &box, stream);
    CALL(weir_memcpy_batch_async, &item, 1, stream);
    CALL(weir_memcpy3d_batch_async, &box, 1, stream);
    CALL(weir_memset, dst, 0, BYTES);
    CALL(weir_memset_async, dst, 0, BYTES, stream);
    CALL(weir_memset2d_async, dst, 16, 0, 8, 2, stream);
    CALL(weir_fill_async, dst, "abc", 3, 4, stream);
    CALL(weir_fill3d_async, dst, 16, 64, "abc", 3, 4, 2, 2, stream);
    CALL(weir_check_access, dst, BYTES, WEIR_READ, stream);
    CALL(weir_check_host_access, src, BYTES, WEIR_READ);
    CALL(weir_check_host_begin, src, BYTES, WEIR_READ);
    CALL(weir_check_host_end, src);
}

/* The state is refused before any argument is looked at, so no module needs to be compiled. */
static void call_kernels(weir_stream stream, weir_status want)
{
    const weir_image image = {"image", 6};
    const weir_dim3 one = {1, 1, 1};
    weir_module module = NULL;
    weir_kernel kernel = NULL;
    int64_t value;
    void *ptr;
    size_t size;
    unsigned number;
    int blocks;

    CALL(weir_module_compile, 0, "", "empty.cu", NULL, &module);
    CALL(weir_module_load, 0, image.data, image.size, &module);
    CALL(weir_module_load_file, 0, "/dev/null", &module);
    CALL(weir_module_link, 0, &image, 1, &module);
    CALL(weir_module_unload, (weir_module)stream);
    CALL(weir_module_kernel, module, "name", &kernel);
    CALL(weir_module_global, module, "name", &ptr, &size);
    CALL(weir_kernel_get_attr, kernel, WEIR_KERNEL_REGISTERS, &value);
    CALL(weir_kernel_occupancy, kernel, 32, 0, &blocks);
    CALL(weir_kernel_suggest_block, kernel, 0, &number, &number);
    CALL(weir_kernel_param_count, kernel, &size);
    CALL(weir_kernel_param_size, kernel, 0, &size);
    CALL(weir_launch, kernel, one, one, 0, NULL, stream);
    CALL(weir_launch_checked, kernel, one, one, 0, NULL, NULL, 0, stream);
    CALL(weir_launch_cooperative, kernel, one, one, 0, NULL, stream);
}

static void call_graphs(weir_graph graph, weir_stream stream, weir_status want)
{
    CALL(weir_graph_begin, stream);
    CALL(weir_graph_end, stream, NULL);
    CALL(weir_graph_update, stream, graph);
    CALL(weir_graph_launch, graph, stream);
    CALL(weir_graph_write_dot, graph, "/dev/null");
    CALL(weir_graph_destroy, graph);
    CALL(weir_stream_recording, stream, &(bool){false});
}

void every_call_expect(const struct every_call *objects, weir_status want)
{
    call_devices(want);
    call_streams(objects->stream, objects->event, want);
    call_memory(objects->device_memory, objects->pinned_memory, objects->stream, want);
    call_kernels(objects->stream, want);
    call_graphs(objects->graph, objects->stream, want);
}
