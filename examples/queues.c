/* A three-stage pipeline over numbered queues, as an OpenACC compiler would lay it out. Each block
 * of a signal is uploaded, put through a polynomial of its own, and downloaded, while its
 * neighbours are in the other stages. The comments give the directive that each part stands for.
 */
#include <stdio.h>
#include <stdlib.h>

#include <weir.h>

enum { BLOCKS = 16, BLOCK_LENGTH = 1 << 16, MAX_TERMS = 4, BLOCK_THREADS = 256 };
enum { QUEUE_IN = 1, QUEUE_COMPUTE = 2, QUEUE_OUT = 3 };

static const char source[] =
    "extern \"C\" __global__ void polynomial(double *x, int length, const double *c, int terms)\n"
    "{\n"
    "    const int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "    if (i >= length)\n"
    "        return;\n"
    "    double sum = 0;\n"
    "    for (int k = terms - 1; k >= 0; k--)\n"
    "        sum = sum * x[i] + c[k];\n"
    "    x[i] = sum;\n"
    "}\n";

static void check(weir_status status)
{
    if (status != WEIR_OK) {
        fprintf(stderr, "queues: %s\n", weir_error_message());
        exit(EXIT_FAILURE);
    }
}

/* A number is all that a queue needs: its stream is made on first use. */
static weir_stream queue(int number)
{
    weir_stream stream;

    check(weir_queue_get(0, number, &stream));
    return stream;
}

/* Samples and coefficients are small integers, so every device computes exactly the same. */
static double sample(int index)
{
    return index % 201 - 100;
}

static int coefficients_of(int block, double *coefficients)
{
    const int terms = 1 + block % MAX_TERMS;

    for (int k = 0; k < terms; k++)
        coefficients[k] = block - 2 * k + 1;
    return terms;
}

static void count_block(void *finished)
{
    ++*(int *)finished;
}

static void enqueue_block(weir_kernel kernel, int block, double *host, int *finished)
{
    const size_t bytes = BLOCK_LENGTH * sizeof *host;
    int length = BLOCK_LENGTH;
    double coefficients[MAX_TERMS];
    int terms = coefficients_of(block, coefficients);
    void *x;
    void *c;

    /* #pragma acc enter data copyin(host[0:length]) async(1) */
    check(weir_malloc_async(WEIR_MEMORY_DEVICE, bytes, queue(QUEUE_IN), &x));
    check(weir_memcpy_async(x, host, bytes, queue(QUEUE_IN)));

    /* #pragma acc parallel loop firstprivate(coefficients[0:terms]) wait(1) async(2)
     * The coefficients leave the stack long before the kernel runs; the upload holds a copy. */
    weir_stream compute = queue(QUEUE_COMPUTE);
    check(weir_stream_wait_stream(compute, queue(QUEUE_IN)));
    check(weir_upload_async(coefficients, (size_t)terms * sizeof *coefficients, compute, &c));
    void *args[] = {&x, &length, &c, &terms};
    check(weir_launch(kernel, (weir_dim3){BLOCK_LENGTH / BLOCK_THREADS, 1, 1},
                      (weir_dim3){BLOCK_THREADS, 1, 1}, 0, args, compute));
    check(weir_free_async(c, compute));

    /* #pragma acc exit data copyout(host[0:length]) wait(2) async(3) */
    check(weir_stream_wait_stream(queue(QUEUE_OUT), compute));
    check(weir_memcpy_async(host, x, bytes, queue(QUEUE_OUT)));
    check(weir_free_async(x, queue(QUEUE_OUT)));
    check(weir_stream_defer(queue(QUEUE_OUT), count_block, finished));
}

static int count_wrong(int block, const double *host)
{
    double coefficients[MAX_TERMS];
    const int terms = coefficients_of(block, coefficients);
    int wrong = 0;

    check(weir_check_host_access(host, BLOCK_LENGTH * sizeof *host, WEIR_READ));
    for (int i = 0; i < BLOCK_LENGTH; i++) {
        double expected = 0;
        double power = 1;
        for (int k = 0; k < terms; k++) {
            expected += coefficients[k] * power;
            power *= sample(block * BLOCK_LENGTH + i);
        }
        wrong += host[i] != expected;
    }
    return wrong;
}

int main(void)
{
    weir_module module;
    weir_kernel kernel;
    void *pinned;
    int finished = 0;
    int wrong = 0;
    size_t leaked;

    check(weir_module_compile(0, source, "queues.cu", NULL, &module));
    check(weir_module_kernel(module, "polynomial", &kernel));
    check(weir_malloc(0, WEIR_MEMORY_PINNED, sizeof(double[BLOCKS][BLOCK_LENGTH]), &pinned));
    double(*signal)[BLOCK_LENGTH] = pinned;

    for (int block = 0; block < BLOCKS; block++) {
        for (int i = 0; i < BLOCK_LENGTH; i++)
            signal[block][i] = sample(block * BLOCK_LENGTH + i);
        enqueue_block(kernel, block, signal[block], &finished);
    }
    /* #pragma acc wait
     * The only point where the host waits. The deferred functions run here, on this thread. */
    check(weir_thread_sync(0));

    for (int block = 0; block < BLOCKS; block++)
        wrong += count_wrong(block, signal[block]);
    check(weir_pool_get_stat(0, WEIR_MEMORY_DEVICE, WEIR_POOL_USED_BYTES, &leaked));
    printf("%d of %d blocks finished on %s: %d wrong values, %zu pool bytes in use\n", finished,
           BLOCKS, weir_backend_name(), wrong, leaked);

    check(weir_shutdown());
    return finished == BLOCKS && wrong == 0 && leaked == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
