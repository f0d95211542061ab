#include "graph_support.h"

static unsigned char *zeros(weir_memory kind)
{
    void *memory = test_alloc(0, kind, STAGE_BYTES);

    ASSERT_OK(weir_memset(memory, 0, STAGE_BYTES));
    return memory;
}

struct stage stage_open(void)
{
    return (struct stage){.stream = test_stream(0, WEIR_STREAM_NONBLOCKING),
                          .other = test_stream(0, WEIR_STREAM_NONBLOCKING),
                          .event = test_event(0),
                          .device = zeros(WEIR_MEMORY_DEVICE),
                          .spare = zeros(WEIR_MEMORY_DEVICE),
                          .pinned = zeros(WEIR_MEMORY_PINNED)};
}

weir_graph graph_end(weir_stream stream)
{
    weir_graph graph;

    ASSERT_OK(weir_graph_end(stream, &graph));
    return graph;
}

void graph_run(weir_graph graph, weir_stream stream)
{
    ASSERT_OK(weir_graph_launch(graph, stream));
    ASSERT_OK(weir_stream_sync(stream));
}

bool is_recording(weir_stream stream)
{
    bool recording;

    ASSERT_OK(weir_stream_recording(stream, &recording));
    return recording;
}

void *native_of(weir_stream stream)
{
    void *native;

    ASSERT_VENDOR_OK(test_can(NEEDS_VENDOR) ? test_vendor()->device_set(0) : 0);
    ASSERT_OK(weir_stream_native(stream, &native));
    return native;
}

void stage_send(const struct stage *stage, int value, weir_stream stream)
{
    ASSERT_OK(weir_memset_async(stage->device, value, STAGE_BYTES, stream));
    ASSERT_OK(weir_memcpy_async(stage->pinned, stage->device, STAGE_BYTES, stream));
}

void stage_expect_recorded(const struct stage *stage, int value)
{
    weir_graph graph = graph_end(stage->stream);

    ASSERT_OK(weir_stream_sync(stage->stream));
    ASSERT_MSG(stage->pinned[0] != value, "the recorded work has run");
    graph_run(graph, stage->stream);
    ASSERT_BYTES(stage->pinned, value, STAGE_BYTES);
    ASSERT_OK(weir_graph_destroy(graph));
}

weir_module mix_module(void)
{
    return test_module(0,
                       "extern \"C\" __global__ void mix(unsigned char *dst,\n"
                       "    const unsigned char *src, unsigned size, unsigned salt) {\n"
                       "  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < size;\n"
                       "       i += gridDim.x * blockDim.x)\n"
                       "    dst[i] = (unsigned char)(3 * dst[i] + src[i] + salt);\n"
                       "}\n",
                       NULL);
}

void mix_launch(weir_kernel kernel, void *dst, const void *src, unsigned size, unsigned salt,
                weir_stream stream)
{
    ASSERT_OK(weir_launch(kernel, LINE_OF(1 + size % 3), LINE_OF(32), 0,
                          ARGS(&dst, &src, &size, &salt), stream));
}
