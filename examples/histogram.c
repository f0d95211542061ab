/* Counts the bytes of files on a GPU. Several chunks are in flight at once, each in a stream of its
 * own, so that reading one overlaps with uploading and counting the others.
 *
 *     cc histogram.c $(pkg-config --cflags --libs weir) -o histogram
 */
#define _POSIX_C_SOURCE 200809L

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include <weir.h>

enum { VALUES = 256, LANES = 4, CHUNK_BYTES = 4 << 20, BLOCK_THREADS = 256, COMMONEST = 5 };

static const char usage[] = "Usage: histogram [OPTION]... FILE...\n"
                            "Count the bytes of each FILE on a GPU; - is standard input.\n"
                            "\n"
                            "  --verify  count on the CPU as well, and fail if the two differ\n"
                            "  --counts  also list the count of every value that occurs\n"
                            "  --help    show this text\n";

/* Each block counts in shared memory, where atomics are cheap, and adds to the totals once. */
static const char source[] =
    "extern \"C\" __global__ void count_bytes(const unsigned char *bytes, unsigned size,\n"
    "                                       unsigned long long *totals)\n"
    "{\n"
    "    __shared__ unsigned counts[256];\n"
    "    for (unsigned v = threadIdx.x; v < 256; v += blockDim.x)\n"
    "        counts[v] = 0;\n"
    "    __syncthreads();\n"
    "\n"
    "    const unsigned first = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "    for (unsigned i = first; i < size / 4; i += gridDim.x * blockDim.x) {\n"
    "        const unsigned word = ((const unsigned *)bytes)[i];\n"
    "        for (int shift = 0; shift < 32; shift += 8)\n"
    "            atomicAdd(&counts[word >> shift & 255], 1u);\n"
    "    }\n"
    "    if (first < size % 4)\n"
    "        atomicAdd(&counts[bytes[size - 1 - first]], 1u);\n"
    "    __syncthreads();\n"
    "\n"
    "    for (unsigned v = threadIdx.x; v < 256; v += blockDim.x)\n"
    "        if (counts[v])\n"
    "            atomicAdd(&totals[v], (unsigned long long)counts[v]);\n"
    "}\n";

struct options {
    bool verify;
    bool list_counts;
};

/* All that one chunk in flight needs. */
struct lane {
    weir_stream stream;
    weir_event uploaded;
    void *pinned;
    void *chunk;
    void *totals;
};

struct counter {
    weir_module module;
    weir_kernel kernel;
    const char *device_name;
    struct lane lanes[LANES];
};

struct tally {
    uint64_t bytes;
    uint64_t on_device[VALUES];
    uint64_t on_cpu[VALUES];
    double seconds;
};

static void check(weir_status status)
{
    if (status != WEIR_OK) {
        fprintf(stderr, "histogram: %s\n", weir_error_message());
        exit(EXIT_FAILURE);
    }
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void counter_open(struct counter *counter)
{
    check(weir_device_get_text(0, WEIR_DEVICE_NAME, &counter->device_name));
    check(weir_module_compile(0, source, "histogram.cu", NULL, &counter->module));
    check(weir_module_kernel(counter->module, "count_bytes", &counter->kernel));
    for (struct lane *lane = counter->lanes; lane < counter->lanes + LANES; lane++) {
        check(weir_stream_create(0, WEIR_STREAM_NONBLOCKING, &lane->stream));
        check(weir_event_create(0, &lane->uploaded));
        check(weir_malloc(0, WEIR_MEMORY_PINNED, CHUNK_BYTES, &lane->pinned));
        check(weir_malloc(0, WEIR_MEMORY_DEVICE, CHUNK_BYTES, &lane->chunk));
        check(weir_malloc(0, WEIR_MEMORY_DEVICE, sizeof(uint64_t[VALUES]), &lane->totals));
    }
}

static void counter_close(struct counter *counter)
{
    for (struct lane *lane = counter->lanes; lane < counter->lanes + LANES; lane++) {
        check(weir_stream_destroy(lane->stream));
        check(weir_event_destroy(lane->uploaded));
        check(weir_free(lane->pinned));
        check(weir_free(lane->chunk));
        check(weir_free(lane->totals));
    }
    check(weir_module_unload(counter->module));
}

static void lane_submit(struct lane *lane, weir_kernel kernel, unsigned size)
{
    const unsigned bytes_per_block = BLOCK_THREADS * 128;
    const weir_dim3 grid = {(size + bytes_per_block - 1) / bytes_per_block, 1, 1};
    const weir_dim3 block = {BLOCK_THREADS, 1, 1};
    void *args[] = {&lane->chunk, &size, &lane->totals};

    check(weir_memcpy_async(lane->chunk, lane->pinned, size, lane->stream));
    check(weir_event_record(lane->uploaded, lane->stream));
    check(weir_launch(kernel, grid, block, 0, args, lane->stream));
}

static void lane_collect(const struct lane *lane, uint64_t *counts)
{
    uint64_t totals[VALUES];

    /* The destination is pageable, so this call waits for the stream. */
    check(weir_memcpy_async(totals, lane->totals, sizeof totals, lane->stream));
    for (int value = 0; value < VALUES; value++)
        counts[value] += totals[value];
}

static void show_progress(FILE *file, uint64_t bytes)
{
    struct stat info;

    fprintf(stderr, "\r%" PRIu64 " MiB", bytes >> 20);
    if (fstat(fileno(file), &info) == 0 && S_ISREG(info.st_mode) && info.st_size > 0)
        fprintf(stderr, " (%.0f%%)", 100.0 * (double)bytes / (double)info.st_size);
}

/* Returns 0, or the errno of a failed read. */
static int count_file(struct counter *counter, FILE *file, bool verify, struct tally *tally)
{
    const bool on_terminal = isatty(STDERR_FILENO);
    const double start = now();
    double next_progress = start;
    int error = 0;

    for (struct lane *lane = counter->lanes; lane < counter->lanes + LANES; lane++)
        check(weir_memset_async(lane->totals, 0, sizeof(uint64_t[VALUES]), lane->stream));

    for (size_t turn = 0; !feof(file) && !error; turn++) {
        struct lane *lane = &counter->lanes[turn % LANES];
        const unsigned char *bytes = lane->pinned;

        /* The buffer is free as soon as its upload is done; its kernel may still be running. */
        check(weir_event_sync(lane->uploaded));
        check(weir_check_host_access(lane->pinned, CHUNK_BYTES, WEIR_WRITE));
        const size_t size = fread(lane->pinned, 1, CHUNK_BYTES, file);
        if (ferror(file))
            error = errno;
        lane_submit(lane, counter->kernel, (unsigned)size);

        tally->bytes += size;
        for (size_t i = 0; verify && i < size; i++)
            tally->on_cpu[bytes[i]]++;
        if (on_terminal && now() >= next_progress) {
            show_progress(file, tally->bytes);
            next_progress = now() + 0.1;
        }
    }

    for (struct lane *lane = counter->lanes; lane < counter->lanes + LANES; lane++)
        lane_collect(lane, tally->on_device);
    tally->seconds = now() - start;
    if (on_terminal)
        fputs("\r\033[K", stderr);
    return error;
}

/* log2 of x >= 1, a binary digit at a time, so that the program links with weir alone. */
static double binary_log(double x)
{
    double result = 0;
    double digit = 1;

    while (x >= 2) {
        x /= 2;
        result++;
    }
    for (int place = 0; place < 32; place++) {
        x *= x;
        digit /= 2;
        if (x >= 2) {
            x /= 2;
            result += digit;
        }
    }
    return result;
}

static void print_commonest(const struct tally *tally)
{
    uint64_t left[VALUES];

    memcpy(left, tally->on_device, sizeof left);
    printf("  commonest");
    for (int rank = 0; rank < COMMONEST; rank++) {
        int best = 0;
        for (int value = 1; value < VALUES; value++)
            if (left[value] > left[best])
                best = value;
        if (left[best] == 0)
            break;
        printf("%s 0x%02x", rank ? "," : "", (unsigned)best);
        if (best >= ' ' && best <= '~')
            printf(" '%c'", best);
        printf(" %.1f%%", 100.0 * (double)left[best] / (double)tally->bytes);
        left[best] = 0;
    }
    printf("\n");
}

static void print_statistics(const struct tally *tally)
{
    int distinct = 0;
    double mean = 0;
    double entropy = 0;

    for (int value = 0; value < VALUES; value++) {
        if (tally->on_device[value] == 0)
            continue;
        const double share = (double)tally->on_device[value] / (double)tally->bytes;
        distinct++;
        mean += share * value;
        entropy += share * binary_log(1 / share);
    }
    printf("  distinct  %d of %d values\n", distinct, VALUES);
    printf("  mean      %.3f\n", mean);
    printf("  entropy   %.3f bits per byte\n", entropy);
    print_commonest(tally);
    printf("  rate      %.1f MB/s\n", 1e-6 * (double)tally->bytes / tally->seconds);
}

static bool verify_counts(const char *path, const struct tally *tally)
{
    for (int value = 0; value < VALUES; value++) {
        if (tally->on_device[value] != tally->on_cpu[value]) {
            fprintf(stderr,
                    "histogram: %s: the device counted %" PRIu64 " of 0x%02x, the CPU %" PRIu64
                    "\n",
                    path, tally->on_device[value], (unsigned)value, tally->on_cpu[value]);
            return false;
        }
    }
    printf("  verified  against the CPU\n");
    return true;
}

static bool report_file(struct counter *counter, const char *path, struct options options)
{
    struct tally tally = {0};
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    const int error = file ? count_file(counter, file, options.verify, &tally) : errno;

    if (file && file != stdin)
        fclose(file);
    if (error) {
        fprintf(stderr, "histogram: %s: %s\n", path, strerror(error));
        return false;
    }

    printf("%s\n  bytes     %" PRIu64 "\n", path, tally.bytes);
    if (tally.bytes > 0)
        print_statistics(&tally);
    printf("  backend   %s (%s)\n", weir_backend_name(), counter->device_name);
    for (int value = 0; options.list_counts && value < VALUES; value++)
        if (tally.on_device[value] > 0)
            printf("  0x%02x      %" PRIu64 "\n", (unsigned)value, tally.on_device[value]);
    return !options.verify || verify_counts(path, &tally);
}

/* Moves the file names to the front of argv, and returns how many there are. */
static int parse_arguments(int argc, char **argv, struct options *options)
{
    int files = 0;
    bool only_files = false;

    for (int i = 1; i < argc; i++) {
        if (only_files || argv[i][0] != '-' || argv[i][1] == '\0') {
            argv[files++] = argv[i];
        } else if (strcmp(argv[i], "--") == 0) {
            only_files = true;
        } else if (strcmp(argv[i], "--verify") == 0) {
            options->verify = true;
        } else if (strcmp(argv[i], "--counts") == 0) {
            options->list_counts = true;
        } else if (strcmp(argv[i], "--help") == 0) {
            fputs(usage, stdout);
            exit(EXIT_SUCCESS);
        } else {
            fprintf(stderr, "histogram: unknown option %s\n", argv[i]);
            return 0;
        }
    }
    return files;
}

int main(int argc, char **argv)
{
    struct options options = {0};
    struct counter counter;
    bool ok = true;

    const int files = parse_arguments(argc, argv, &options);
    if (files == 0) {
        fputs(usage, stderr);
        return 2;
    }

    counter_open(&counter);
    for (int i = 0; i < files; i++)
        ok = report_file(&counter, argv[i], options) && ok;
    counter_close(&counter);

    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("histogram: standard output");
        ok = false;
    }
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
