/* Tests of <weir/vendor.h>. nvcc and hipcc both take this file; it needs no Check. */
#include <cstdio>
#include <cstdlib>

#include <weir/vendor.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)

__device__ int cell;

__global__ void add(int amount)
{
    cell += amount;
}

static int failures;

static void expect(bool holds, const char *text, int line)
{
    if (!holds) {
        std::fprintf(stderr, "vendor.cu:%d: %s (%s)\n", line, text, weir_error_message());
        failures++;
    }
}

static int read_cell(weir_stream stream)
{
    void *address = nullptr;
    int value = -1;

    EXPECT(weir_vendor_symbol(cell, &address) == WEIR_OK);
    EXPECT(weir_memcpy_async(&value, address, sizeof value, stream) == WEIR_OK);
    return value;
}

static bool launch_throws(weir_stream stream)
{
    try {
        add<<<1, 1, 0, weir_vendor_stream(stream)>>>(1);
    } catch (const std::invalid_argument &) {
        return true;
    }
    return false;
}

static void launch_is_ordered_with_weir(weir_stream stream)
{
    void *address = nullptr;
    const int start = 40;

    EXPECT(weir_vendor_symbol(cell, &address) == WEIR_OK);
    EXPECT(weir_memcpy_async(address, &start, sizeof start, stream) == WEIR_OK);
    add<<<1, 1, 0, weir_vendor_stream(stream)>>>(2);
    EXPECT(weir_vendor_last_error() == WEIR_OK);
    EXPECT(read_cell(stream) == 42);
}

static void stale_stream_launches_nothing()
{
    weir_stream stream = nullptr;
    const int before = read_cell(nullptr);

    EXPECT(weir_stream_create(0, 0, &stream) == WEIR_OK);
    EXPECT(weir_stream_destroy(stream) == WEIR_OK);
    EXPECT(launch_throws(stream));
    EXPECT(read_cell(nullptr) == before);
}

static void bad_launch_is_reported_once(weir_stream stream)
{
    const char *message = nullptr;

    add<<<1, 1 << 16, 0, weir_vendor_stream(stream)>>>(1);
    EXPECT(weir_vendor_last_error(&message) == WEIR_ERR_INVALID_VALUE);
    EXPECT(message != nullptr && message[0] != '\0');
    EXPECT(weir_vendor_last_error() == WEIR_OK);
}

static void host_variable_is_no_symbol()
{
    void *address = &failures;

    EXPECT(weir_vendor_symbol(failures, &address) == WEIR_ERR_NOT_FOUND);
    EXPECT(address == &failures);
    EXPECT(weir_vendor_last_error() == WEIR_OK);
    EXPECT(weir_vendor_symbol(cell, nullptr) == WEIR_ERR_INVALID_VALUE);
}

/* With an argument, weir is expected to be on a backend that this file was not compiled for. */
int main(int argc, char **)
{
    weir_stream stream = nullptr;

    EXPECT(weir_stream_create(0, WEIR_STREAM_NONBLOCKING, &stream) == WEIR_OK);
    if (argc > 1) {
        EXPECT(launch_throws(stream));
        EXPECT(launch_throws(nullptr));
    } else {
        launch_is_ordered_with_weir(stream);
        launch_is_ordered_with_weir(nullptr);
        stale_stream_launches_nothing();
        bad_launch_is_reported_once(stream);
        host_variable_is_no_symbol();
    }
    EXPECT(weir_stream_destroy(stream) == WEIR_OK);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
