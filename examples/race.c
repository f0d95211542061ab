/* A double-buffered pipeline with one missing wait. Chunks of a signal are uploaded on one stream,
 * and summed on another while the next chunk arrives.
 *
 *     WEIR_CHECK=1 examples/race           reports the race, whether or not the sum came out right
 *     WEIR_CHECK=1 examples/race --mend    adds the wait
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <weir.h>

enum { CHUNKS = 8, CHUNK_LENGTH = 1 << 16, BUFFERS = 2, BLOCKS = 16, BLOCK_THREADS = 256 };

static const char source[] =
    "extern \"C\" __global__ void sum(const unsigned *x, int length, unsigned *total)\n"
    "{\n"
    "    const int step = gridDim.x * blockDim.x;\n"
    "    unsigned own = 0;\n"
    "    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < length; i += step)\n"
    "        own += x[i];\n"
    "    atomicAdd(total, own);\n"
    "}\n";

struct buffer {
    void *memory;
    weir_event filled, consumed;
};

static void check(weir_status status)
{
    if (status != WEIR_OK) {
        fprintf(stderr, "race: %s\n", weir_error_message());
        exit(EXIT_FAILURE);
    }
}

static weir_stream named_stream(const char *name)
{
    weir_stream stream;

    check(weir_stream_create(0, WEIR_STREAM_NONBLOCKING, &stream));
    check(weir_stream_set_name(stream, name));
    return stream;
}

static unsigned sum_on_device(weir_kernel kernel, const unsigned *signal, bool mend)
{
    const size_t chunk_bytes = CHUNK_LENGTH * sizeof(*signal);
    const weir_dim3 grid = {BLOCKS, 1, 1}, block = {BLOCK_THREADS, 1, 1};
    const bool on_gpu = strcmp(weir_backend_name(), "host") != 0;
    weir_stream upload = named_stream("upload"), compute = named_stream("compute");
    struct buffer buffers[BUFFERS];
    int length = CHUNK_LENGTH;
    unsigned result;
    void *total;

    for (int i = 0; i < BUFFERS; i++) {
        check(weir_malloc(0, WEIR_MEMORY_DEVICE, chunk_bytes, &buffers[i].memory));
        check(weir_event_create(0, &buffers[i].filled));
        check(weir_event_create(0, &buffers[i].consumed));
    }
    check(weir_malloc_async(WEIR_MEMORY_DEVICE, sizeof(result), compute, &total));
    check(weir_memset_async(total, 0, sizeof(result), compute));

    for (size_t chunk = 0; chunk < CHUNKS; chunk++) {
        struct buffer *buffer = &buffers[chunk % BUFFERS];
        void *args[] = {&buffer->memory, &length, &total};

        weir_range_push("chunk");
        /* The bug: without this wait, an upload may overwrite a chunk that is still being summed.
         */
        if (mend)
            check(weir_stream_wait_event(upload, buffer->consumed));
        check(weir_memcpy_async(buffer->memory, signal + chunk * length, chunk_bytes, upload));
        check(weir_event_record(buffer->filled, upload));

        check(weir_stream_wait_event(compute, buffer->filled));
        check(weir_launch(kernel, grid, block, 0, args, compute));
        /* The checker sees a kernel's accesses only on the host backend. */
        if (on_gpu)
            check(weir_check_access(buffer->memory, chunk_bytes, WEIR_READ, compute));
        check(weir_event_record(buffer->consumed, compute));
        weir_range_pop();
    }
    check(weir_memcpy_async(&result, total, sizeof(result), compute));
    return result;
}

int main(int argc, char **argv)
{
    const size_t length = (size_t)CHUNKS * CHUNK_LENGTH;
    const bool mend = argc == 2 && strcmp(argv[1], "--mend") == 0;
    unsigned expected = 0;
    weir_module module;
    weir_kernel kernel;
    void *memory;

    if (argc > 1 && !mend) {
        fprintf(stderr, "usage: race [--mend]\n");
        return 2;
    }
    check(weir_module_compile(0, source, "sum.cu", NULL, &module));
    check(weir_module_kernel(module, "sum", &kernel));
    check(weir_malloc(0, WEIR_MEMORY_PINNED, length * sizeof(unsigned), &memory));

    unsigned *signal = memory;
    for (size_t i = 0; i < length; i++) {
        signal[i] = (unsigned)(i % 1009);
        expected += signal[i];
    }

    const bool right = sum_on_device(kernel, signal, mend) == expected;
    printf("%s backend: the sum is %s\n", weir_backend_name(),
           !right ? "wrong"
           : mend ? "right"
                  : "right, by luck");
    check(weir_shutdown());
    return right && weir_check_findings() == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
