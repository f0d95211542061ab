/* One step of a port: weir moves the data, while a <<<>>> launch and a cuBLAS call stay as they
 * were. All three share a stream, so nothing waits until the end. It computes y = A x, where the
 * kernel builds A.
 *
 *     nvcc mix.cu $(pkg-config --cflags --libs weir) -lcublas -o mix
 */
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <cublas_v2.h>
#include <weir/vendor.h>

constexpr int order = 512;

__device__ double diagonal;

__global__ void build_matrix(double *a)
{
    const int row = threadIdx.x;
    const int column = blockIdx.x;
    a[column * order + row] = row == column ? diagonal : row - column;
}

static void require(bool ok, const char *message)
{
    if (!ok) {
        std::fprintf(stderr, "mix: %s\n", message);
        std::exit(EXIT_FAILURE);
    }
}

static void check(weir_status status)
{
    require(status == WEIR_OK, weir_error_message());
}

static void check(cublasStatus_t status)
{
    require(status == CUBLAS_STATUS_SUCCESS, cublasGetStatusString(status));
}

static void multiply(double on_diagonal, const std::vector<double> &x, std::vector<double> &y)
{
    const size_t vector_bytes = order * sizeof(double);
    const size_t matrix_bytes = order * vector_bytes;
    const double one = 1, zero = 0;
    void *a, *device_x, *device_y, *device_diagonal;
    const char *message;
    weir_stream stream;
    cublasHandle_t blas;

    check(weir_stream_create(0, WEIR_STREAM_NONBLOCKING, &stream));
    const cudaStream_t native = weir_vendor_stream(stream);
    check(cublasCreate(&blas));
    check(cublasSetStream(blas, native));
    require(weir_vendor_symbol(diagonal, &device_diagonal) == WEIR_OK, "diagonal has no address");

    check(weir_malloc_async(WEIR_MEMORY_DEVICE, matrix_bytes, stream, &a));
    check(weir_malloc_async(WEIR_MEMORY_DEVICE, vector_bytes, stream, &device_y));
    check(weir_upload_async(x.data(), vector_bytes, stream, &device_x));
    check(weir_memcpy_async(device_diagonal, &on_diagonal, sizeof on_diagonal, stream));

    build_matrix<<<order, order, 0, native>>>(static_cast<double *>(a));
    const weir_status launched = weir_vendor_last_error(&message);
    require(launched == WEIR_OK, message);
    /* The race checker cannot see into vendor code, so it is told. */
    check(weir_check_access(a, matrix_bytes, WEIR_WRITE, stream));

    check(cublasDgemv(blas, CUBLAS_OP_N, order, order, &one, static_cast<double *>(a), order,
                      static_cast<double *>(device_x), 1, &zero, static_cast<double *>(device_y),
                      1));
    check(weir_check_access(a, matrix_bytes, WEIR_READ, stream));
    check(weir_check_access(device_x, vector_bytes, WEIR_READ, stream));
    check(weir_check_access(device_y, vector_bytes, WEIR_WRITE, stream));

    check(weir_free_async(a, stream));
    check(weir_free_async(device_x, stream));
    /* The destination is pageable, so this call waits for the stream. */
    check(weir_memcpy_async(y.data(), device_y, vector_bytes, stream));
    check(weir_free_async(device_y, stream));

    check(cublasDestroy(blas));
    check(weir_stream_destroy(stream));
}

int main()
{
    const double on_diagonal = 1000;
    std::vector<double> x(order), y(order);

    for (int i = 0; i < order; i++)
        x[i] = i % 7 - 2;
    try {
        multiply(on_diagonal, x, y);
    } catch (const std::invalid_argument &error) {
        require(false, error.what());
    }

    /* All terms are small integers, so the order of summation does not matter. */
    int wrong = 0;
    for (int row = 0; row < order; row++) {
        double expected = 0;
        for (int column = 0; column < order; column++)
            expected += (row == column ? on_diagonal : row - column) * x[column];
        wrong += y[row] != expected;
    }
    std::printf("weir, <<<>>> and cuBLAS on one stream: %d of %d values wrong\n", wrong, order);
    return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
