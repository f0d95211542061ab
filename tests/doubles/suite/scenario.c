#include "scenario.h"

#include "double.h"

#include <stdatomic.h>

enum { SIZE = 4096, PITCH = 64, WIDTH = 24, ROWS = 8, STAGED_SIZE = (1 << 20) + SIZE };

#define KERNEL_SOURCE                                                                              \
    "__device__ int table[4];\n"                                                                   \
    "extern \"C\" __global__ void store(int value) { table[threadIdx.x] = value; "                 \
    "__syncthreads(); }"

/* A release that fails may have ended its handle all the same. */
#define STEP(call) ATTEMPT(call, WEIR_OK)
#define END(call) ATTEMPT(call, WEIR_ERR_INVALID_HANDLE)
#define ATTEMPT(call, also_accepted)                                                               \
    do {                                                                                           \
        before_call();                                                                             \
        if (needs_repeating((call), #call))                                                        \
            expect_repeated((call), (also_accepted), #call);                                       \
    } while (0)

static const struct scenario *plan;
static int device_before;

static struct {
    weir_stream stream, far_stream;
    char *device, *far, *pinned, *managed;
    atomic_int callbacks, deferred;
    char pageable[STAGED_SIZE], registered[SIZE];
} held;

static void before_call(void)
{
    if (test_machine.is_double)
        device_before = test_double()->current_device();
}

/* Nothing can put the thread's state back if the call that does so fails. */
static bool could_restore(void)
{
    const char *failed = test_double()->failed_call;

    return !failed || (!strstr(failed, "cuCtxPopCurrent") && strcmp(failed, "hipSetDevice") != 0);
}

static void check_thread(const char *call)
{
    if (!test_machine.is_double || !could_restore())
        return;
    test_double()->check_thread();
    ASSERT_MSG(test_double()->current_device() == device_before, "%s left device %d current", call,
               test_double()->current_device());
}

static bool needs_repeating(weir_status status, const char *call)
{
    bool injected = plan->injected && plan->injected();
    const char *message = weir_error_message();

    check_thread(call);
    if (status == WEIR_OK)
        return false;
    ASSERT_MSG(injected && status == plan->failure, "%s gave %s: %s", call,
               weir_status_name(status), message);
    ASSERT_MSG(strncmp(message, call, strcspn(call, "(")) == 0 || strstr(message, "no host memory"),
               "%s failed with the message \"%s\"", call, message);
    return true;
}

static void expect_repeated(weir_status status, weir_status also_accepted, const char *call)
{
    ASSERT_MSG(status == WEIR_OK || status == also_accepted, "repeated, %s gave %s: %s", call,
               weir_status_name(status), weir_error_message());
    check_thread(call);
}

static void expect_bytes(const void *ptr, int value, size_t size)
{
    memset(held.pageable, ~value, size);
    STEP(weir_memcpy_async(held.pageable, ptr, size, held.stream));
    for (size_t i = 0; i < size; i++)
        ASSERT_EQ(held.pageable[i], value);
}

static void acquire(void)
{
    size_t free_bytes;
    size_t total_bytes;
    int count;

    STEP(weir_device_count(&count));
    STEP(weir_stream_create(plan->device, 0, &held.stream));
    STEP(weir_stream_create(plan->peer, WEIR_STREAM_NONBLOCKING | WEIR_STREAM_HIGH_PRIORITY,
                            &held.far_stream));
    STEP(weir_stream_set_name(held.stream, "near"));
    STEP(weir_device_memory(plan->device, &free_bytes, &total_bytes));
    STEP(weir_device_get_limit(plan->device, WEIR_LIMIT_HEAP_BYTES, &total_bytes));
    STEP(weir_malloc(plan->device, WEIR_MEMORY_DEVICE, STAGED_SIZE, (void **)&held.device));
    STEP(weir_malloc(plan->peer, WEIR_MEMORY_DEVICE, SIZE, (void **)&held.far));
    STEP(weir_malloc(plan->device, WEIR_MEMORY_PINNED, SIZE, (void **)&held.pinned));
    STEP(weir_malloc(plan->device, WEIR_MEMORY_MANAGED, SIZE, (void **)&held.managed));
    STEP(weir_host_register(held.registered, SIZE));
}

static void copy_and_fill(void)
{
    const weir_copy halves[] = {{held.pinned, held.far, SIZE / 2},
                                {held.pinned + SIZE / 2, held.device, SIZE / 2}};
    const weir_copy3d box = {
        held.managed, PITCH, PITCH * ROWS + 1, held.device, WIDTH, WIDTH * ROWS, WIDTH, ROWS, 2};

    memset(held.pageable, 1, STAGED_SIZE);
    STEP(weir_memcpy_async(held.device, held.pageable, STAGED_SIZE, held.stream));
    STEP(weir_memcpy_async(held.far, held.device, SIZE, held.stream));
    STEP(weir_memcpy_batch_async(halves, COUNT_OF(halves), held.stream));
    STEP(weir_memcpy_async(held.registered, held.pinned, SIZE, held.stream));
    expect_bytes(held.registered, 1, SIZE);

    STEP(weir_fill_async(held.device, "\2\2\3", 3, SIZE / 3, held.stream));
    expect_bytes(held.device + SIZE - 2, 3, 1);
    STEP(weir_memset2d_async(held.device, PITCH, 4, WIDTH, ROWS, held.stream));
    STEP(weir_prefetch_async(held.managed, SIZE, plan->device, held.stream));
    STEP(weir_memcpy3d_async(&box, held.stream));
    expect_bytes(held.managed, 4, WIDTH);
    STEP(weir_stream_sync(held.stream));
    STEP(weir_memset(held.far, 5, SIZE));
    expect_bytes(held.far, 5, SIZE);
}

static void order_streams(void)
{
    weir_stream queue;
    weir_stream wrapper;
    weir_event start;
    weir_event stop;
    double milliseconds;
    void *native;
    bool done;

    STEP(weir_event_create(WEIR_EVENT_TIMING, &start));
    STEP(weir_event_create(WEIR_EVENT_TIMING, &stop));
    STEP(weir_queue_get(plan->device, 7, &queue));
    STEP(weir_stream_native(queue, &native));
    STEP(weir_stream_wrap(plan->device, native, 0, &wrapper));
    STEP(weir_event_record(start, queue));
    STEP(weir_memset_async(held.far, 6, SIZE, held.far_stream));
    STEP(weir_stream_wait_stream(queue, held.far_stream));
    STEP(weir_stream_callback(queue, test_count, &held.callbacks));
    STEP(weir_stream_defer(queue, test_count, &held.deferred));
    STEP(weir_event_record(stop, queue));
    STEP(weir_stream_wait_event(held.stream, stop));
    expect_bytes(held.far, 6, SIZE);
    STEP(weir_stream_wait_thread(held.stream));
    STEP(weir_thread_query(plan->device, &done));
    STEP(weir_event_sync(stop));
    STEP(weir_event_elapsed(start, stop, &milliseconds));
    END(weir_stream_destroy(wrapper));
    STEP(weir_thread_sync(plan->device));
    STEP(weir_queue_bind(8, held.stream));
    STEP(weir_stream_per_thread(plan->device, &queue));
    STEP(weir_stream_transfer(WEIR_HOST, plan->device, &queue));
    END(weir_event_destroy(start));
    END(weir_event_destroy(stop));
}

static void use_pools(void)
{
    weir_pointer_info info;
    size_t used;
    void *uploaded;
    void *pinned;

    memset(held.pageable, 7, SIZE);
    STEP(weir_upload_async(held.pageable, SIZE, held.stream, &uploaded));
    STEP(weir_malloc_async(WEIR_MEMORY_PINNED, SIZE, held.stream, &pinned));
    STEP(weir_pointer_query(&info, &info));
    STEP(weir_memcpy_async(pinned, uploaded, SIZE, held.stream));
    STEP(weir_free_async(uploaded, held.stream));
    expect_bytes(pinned, 7, SIZE);
    STEP(weir_free(pinned));
    STEP(weir_free_async(held.far, held.far_stream));
    STEP(weir_pool_trim(plan->device, WEIR_MEMORY_DEVICE, 0));
    STEP(weir_pool_get_stat(plan->device, WEIR_MEMORY_DEVICE, WEIR_POOL_USED_BYTES, &used));
    ASSERT_EQ(used, 0);
}

static void record_upload(weir_stream side, int value)
{
    void *uploaded;

    memset(held.pageable, value, SIZE);
    STEP(weir_graph_begin(held.stream));
    STEP(weir_upload_async(held.pageable, SIZE, held.stream, &uploaded));
    STEP(weir_stream_wait_stream(side, held.stream));
    STEP(weir_memcpy_async(held.device, uploaded, SIZE, side));
    STEP(weir_free_async(uploaded, side));
    STEP(weir_stream_wait_stream(held.stream, side));
    before_call();
}

/* An end that fails has ended the recording too. */
static void replay_graph(void)
{
    weir_stream side;
    weir_graph graph;

    STEP(weir_stream_create(plan->device, WEIR_STREAM_NONBLOCKING, &side));
    do
        record_upload(side, 9);
    while (needs_repeating(weir_graph_end(held.stream, &graph), "weir_graph_end"));
    STEP(weir_graph_launch(graph, side));
    do
        record_upload(side, 10);
    while (needs_repeating(weir_graph_update(held.stream, graph), "weir_graph_update"));
    STEP(weir_graph_launch(graph, held.stream));
    END(weir_graph_destroy(graph));
    expect_bytes(held.device, 10, SIZE);
    END(weir_stream_destroy(side));
}

/* The host backend allocates while a kernel runs, when no call is there to refuse. */
static bool kernel_ran_out_of_memory(void)
{
    if (!plan->injected || !test_machine.host || weir_stream_sync(held.stream) == WEIR_OK)
        return false;
    ASSERT_MESSAGE("no host memory");
    (void)plan->injected();
    ASSERT_STATUS(weir_shutdown(), WEIR_ERR_DEVICE_FAULT);
    return true;
}

/* False if weir had to be shut down. */
static bool run_kernels(void)
{
    const weir_dim3 one = {1, 1, 1};
    int value = 0x08080808;
    weir_module module;
    weir_kernel kernel;
    void *table;
    size_t size;
    int blocks;

    STEP(weir_module_compile(plan->device, KERNEL_SOURCE, "store.cu", NULL, &module));
    STEP(weir_module_kernel(module, "store", &kernel));
    STEP(weir_module_global(module, "table", &table, &size));
    STEP(weir_kernel_occupancy(kernel, 64, 0, &blocks));
    STEP(weir_launch(kernel, one, (weir_dim3){4, 1, 1}, 0, (void *[]){&value}, held.stream));
    if (kernel_ran_out_of_memory())
        return false;
    if (test_can(NEEDS_KERNELS))
        expect_bytes(table, 8, size);
    END(weir_module_unload(module));
    if (test_machine.is_double) {
        weir_image image = test_relocatable_image("store()");

        STEP(weir_module_link(plan->device, &image, 1, &module));
        END(weir_module_unload(module));
    }
    return true;
}

static void release(void)
{
    END(weir_stream_destroy_async(held.far_stream));
    END(weir_stream_destroy(held.stream));
    STEP(weir_host_unregister(held.registered));
    STEP(weir_free(held.managed));
    STEP(weir_free(held.pinned));
    STEP(weir_free(held.device));
    STEP(weir_device_sync(plan->device));
    ASSERT_EQ(held.callbacks, 1);
    ASSERT_EQ(held.deferred, 1);
}

void scenario_run(const struct scenario *given)
{
    plan = given;
    do {
        held.callbacks = 0;
        held.deferred = 0;
        acquire();
        copy_and_fill();
        order_streams();
        use_pools();
        replay_graph();
    } while (!run_kernels());
    release();
}
