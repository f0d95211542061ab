/* What a kernel's thread costs on the host backend, on one core. */
#include "bench/harness.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>

/* Many turns, each short enough that some are not interrupted. */
enum {
    THREADS = 256,
    BLOCKS = 1024,
    COUNT = BLOCKS * THREADS,
    WAITING_BLOCKS = 32,
    WAITS = 16,
    TURNS = 501
};

static const char source[] =
    "#define KERNEL(name) extern \"C\" __global__ void name(float *a, const float *b, int n)\n"
    "#define I (blockIdx.x * blockDim.x + threadIdx.x)\n"
    "KERNEL(add) { int i = I; if (i < n) a[i] += 3 * b[i]; }\n"
    "KERNEL(loop) { for (int i = 0; i < n; i++) a[i] += 3 * b[i]; }\n"
    "KERNEL(barriers) { float v = b[I];\n"
    "    for (int i = 0; i < n; i++) { v += 1; __syncthreads(); } a[I] = v; }\n"
    "KERNEL(shuffles) { float v = b[I];\n"
    "    for (int i = 0; i < n; i++) v += __shfl_xor_sync(0xffffffff, v, 1); a[I] = v; }\n";

static weir_module module;
static void *a, *b;

/* The least of several, in ns. */
static double time_of(const char *name, unsigned blocks, unsigned threads, int n)
{
    weir_kernel kernel;
    double least = 0;

    BENCH_OK(weir_module_kernel(module, name, &kernel));
    for (int turn = 0; turn < TURNS; turn++) {
        double start = bench_now_ns();

        BENCH_OK(weir_launch(kernel, (weir_dim3){blocks, 1, 1}, (weir_dim3){threads, 1, 1}, 0,
                             (void *[]){&a, &b, &n}, NULL));
        BENCH_OK(weir_stream_sync(NULL));
        double time = bench_now_ns() - start;
        least = turn == 0 || time < least ? time : least;
    }
    return least;
}

static double time_of_a_wait(const char *name)
{
    return time_of(name, WAITING_BLOCKS, THREADS, WAITS) / (WAITING_BLOCKS * THREADS * WAITS);
}

static void measure(void)
{
    BENCH_OK(weir_module_compile(0, source, "host_kernel.cu", NULL, &module));
    BENCH_OK(weir_malloc(0, WEIR_MEMORY_DEVICE, COUNT * sizeof(float), &a));
    BENCH_OK(weir_malloc(0, WEIR_MEMORY_DEVICE, COUNT * sizeof(float), &b));
    BENCH_OK(weir_memset(a, 0, COUNT * sizeof(float)));
    BENCH_OK(weir_memset(b, 0, COUNT * sizeof(float)));
    bench_figure("a[i] += 3 * b[i], against the plain loop",
                 time_of("add", BLOCKS, THREADS, COUNT) / time_of("loop", 1, 1, COUNT),
                 "times as long", BENCH_AT_MOST, 2.5);
    bench_figure("a barrier, for each thread", time_of_a_wait("barriers"), "ns", BENCH_AT_MOST, 15);
    bench_figure("a shuffle, for each thread", time_of_a_wait("shuffles"), "ns", BENCH_AT_MOST, 20);
}

int main(int argc, char **argv)
{
    cpu_set_t one;

    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    BENCH_VERIFY(sched_setaffinity(0, sizeof(one), &one) == 0);
    bench_start(argc, argv);
    if (strcmp(weir_backend_name(), "host") == 0)
        measure();
    else
        bench_skip("kernels on the CPU", "the backend is not the host's");
    return bench_finish();
}
