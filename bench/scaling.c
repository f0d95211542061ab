/* The time of one item at ten times the usual load, beside its time at the usual load. A job that
 * grows in proportion has a ratio of 1 and a quadratic one 0.1; the floor of 0.5 leaves room for
 * the caches that the larger job outgrows. */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>

enum { STREAMS = 10000, BLOCKS = 1000000, BATCH_ITEMS = 1000000, THREADS = 64, THREAD_STEPS = 200 };
enum { KERNELS = 1000, LINE_BYTES = 64 };

/* A turn does `count` items in jobs of `size`, or of a tenth of it. */
struct load {
    const char *name;
    void (*job)(size_t size);
    size_t size;
};

static weir_stream stream;
static char *memory;
static void **pointers;
static weir_copy *items;

static void use_queues(size_t size)
{
    weir_stream previous = stream;

    for (size_t i = 0; i < size; i++) {
        weir_stream queue;

        BENCH_OK(weir_queue_get(0, (int)i, &queue));
        BENCH_OK(weir_stream_wait_stream(queue, previous));
        BENCH_OK(weir_memset_async(memory + i, 1, 1, queue));
        previous = queue;
    }
    BENCH_OK(weir_thread_sync(0));
    for (size_t i = 0; i < size; i++)
        BENCH_OK(weir_queue_unbind(0, (int)i));
}

static void use_blocks(size_t size)
{
    for (size_t i = 0; i < size; i++)
        BENCH_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, 256, stream, &pointers[i]));
    /* Every other block first, so that the second pass merges on both sides. */
    for (size_t first = 0; first < 2; first++)
        for (size_t i = first; i < size; i += 2)
            BENCH_OK(weir_free_async(pointers[i], stream));
    BENCH_OK(weir_stream_sync(stream));
}

static void copy_batch(size_t size)
{
    BENCH_OK(weir_memcpy_batch_async(items, size, stream));
    BENCH_OK(weir_stream_sync(stream));
}

static void run_thread(int index, void *data)
{
    weir_stream own;
    void *block;

    (void)data;
    BENCH_OK(weir_stream_per_thread(0, &own));
    for (int step = 0; step < THREAD_STEPS; step++) {
        BENCH_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, KIB, own, &block));
        BENCH_OK(weir_memset_async(block, index, KIB, own));
        BENCH_OK(weir_free_async(block, own));
    }
    BENCH_OK(weir_stream_sync(own));
}

static void use_threads(size_t size)
{
    bench_on_threads((int)size, run_thread, NULL);
}

/* Only a name's first look-up searches, so each job loads the module anew, from the cache. */
static void look_up_kernels(size_t size)
{
    static char source[KERNELS * LINE_BYTES];
    char *end = source, name[LINE_BYTES];
    weir_module module;
    weir_kernel kernel;

    for (size_t i = 0; i < size; i++)
        end += snprintf(end, LINE_BYTES, "__global__ void step%zu() {}\n", i);
    BENCH_OK(weir_module_compile(0, source, "steps.cu", NULL, &module));
    for (size_t i = 0; i < size; i++) {
        snprintf(name, sizeof(name), "step%zu", i);
        BENCH_OK(weir_module_kernel(module, name, &kernel));
    }
    BENCH_OK(weir_module_unload(module));
}

static void run_jobs(const struct load *load, size_t size, size_t count)
{
    for (; count >= size; count -= size)
        load->job(size);
    if (count > 0)
        load->job(count);
}

static void at_full_load(void *load, size_t count)
{
    run_jobs(load, ((struct load *)load)->size, count);
}

static void at_usual_load(void *load, size_t count)
{
    run_jobs(load, ((struct load *)load)->size / 10, count);
}

int main(int argc, char **argv)
{
    struct load loads[] = {{"a block, of 1,000,000", use_blocks, BLOCKS},
                           {"a batch item, of 1,000,000", copy_batch, BATCH_ITEMS},
                           {"a thread's 200 steps, of 64 threads", use_threads, THREADS},
                           {"a kernel's load and look-up, of 1,000", look_up_kernels, KERNELS},
                           {"a queue, of 10,000", use_queues, STREAMS}};
    void *device_memory;

    bench_start(argc, argv);
    BENCH_OK(weir_stream_create(0, WEIR_STREAM_NONBLOCKING, &stream));
    BENCH_OK(weir_malloc(0, WEIR_MEMORY_DEVICE, (size_t)BATCH_ITEMS * 32, &device_memory));
    memory = device_memory;
    pointers = calloc(BLOCKS, sizeof(*pointers));
    items = calloc(BATCH_ITEMS, sizeof(*items));
    BENCH_VERIFY(pointers && items);
    for (size_t i = 0; i < BATCH_ITEMS; i++)
        items[i] = (weir_copy){memory + 32 * i, memory + 32 * i + 16, 16};

    for (size_t i = 0; i < COUNT_OF(loads); i++)
        bench_run(&(struct bench_case){.name = loads[i].name,
                                       .data = &loads[i],
                                       .weir = at_full_load,
                                       .baseline = at_usual_load,
                                       .against = "a tenth of the load",
                                       .count = loads[i].size,
                                       .turns = 3,
                                       .min_ratio = 0.5});
    return bench_finish();
}
