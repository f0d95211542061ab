/* weir_module_compile from the disk cache, against the same call when it must compile. Both load
 * and unload the module. The cache is a new folder, so the user's own is left alone. */
#include "bench/harness.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* One small kernel is the cache's hardest case: the compiler has the least to do. */
static const char source[] =
    "#include <stddef.h>\n"
    "#include \"weights.h\"\n"
    "extern \"C\" __global__ void smooth(const double *in, double *out, size_t n)\n"
    "{\n"
    "    __shared__ double tile[258];\n"
    "    size_t i = (size_t)blockIdx.x * 256 + threadIdx.x;\n"
    "    for (unsigned k = threadIdx.x; k < 258; k += 256)\n"
    "        tile[k] = i - threadIdx.x + k < n ? in[i - threadIdx.x + k] : SALT;\n"
    "    __syncthreads();\n"
    "    const double *at = tile + threadIdx.x;\n"
    "    if (i < n)\n"
    "        out[i] = CENTRE * at[1] + SIDE * (at[0] + at[2]);\n"
    "}\n";

static char folder[PATH_MAX], source_name[PATH_MAX + 16];

/* Each salt is other code, so that no cache of the vendor's helps either. */
static void make_module(unsigned long long salt)
{
    char option[64];
    weir_module module;

    snprintf(option, sizeof(option), "-DSALT=%llu.0", salt);
    BENCH_OK(weir_module_compile(0, source, source_name, (const char *[]){option, NULL}, &module));
    BENCH_OK(weir_module_unload(module));
}

static void hit(void *data, size_t count)
{
    (void)data;
    while (count-- > 0)
        make_module(0);
}

static void miss(void *data, size_t count)
{
    unsigned long long *salt = data;

    while (count-- > 0)
        make_module(++*salt);
}

static void make_folder(void)
{
    const char *base = getenv("TMPDIR");
    char header[PATH_MAX + 16];

    snprintf(folder, sizeof(folder), "%s/weir-bench-XXXXXX", base != NULL ? base : "/tmp");
    BENCH_VERIFY(mkdtemp(folder) != NULL && setenv("WEIR_CACHE_DIR", folder, 1) == 0);
    snprintf(source_name, sizeof(source_name), "%s/smooth.cu", folder);
    snprintf(header, sizeof(header), "%s/weights.h", folder);

    FILE *file = fopen(header, "w");
    BENCH_VERIFY(file != NULL);
    fputs("#define CENTRE 0.5\n#define SIDE 0.25\n", file);
    BENCH_VERIFY(fclose(file) == 0);
}

static int remove_one(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    (void)info;
    (void)kind;
    (void)place;
    return remove(path);
}

int main(int argc, char **argv)
{
    unsigned long long salt = (unsigned long long)time(NULL) * 1000;

    bench_start(argc, argv);
    make_folder();
    make_module(0);
    bench_run(&(struct bench_case){.name = "module from the disk cache",
                                   .data = &salt,
                                   .weir = hit,
                                   .baseline = miss,
                                   .against = "compiling it",
                                   .count = 1,
                                   .turns = 9,
                                   .min_ratio = 20});
    BENCH_VERIFY(nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS) == 0);
    return bench_finish();
}
