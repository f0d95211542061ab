/* rows [--values] FILE...: runs the KERNELs of each file on device 0, and prints a line for each
 * row of results: the kernel, the row, a digest, and the line that stored it. --values adds each
 * thread's result, to compare two backends.
 *
 * recorded.txt is what an NVIDIA H200 printed for all the files here with CUDA 13.0, through
 * `cut -d' ' -f1-3`. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weir.h>

enum { THREADS = 256, MAX_ROWS = 128, MAX_SOURCE_BYTES = 65536 };

static void need(weir_status status)
{
    if (status != WEIR_OK) {
        fprintf(stderr, "%s\n", weir_error_message());
        exit(EXIT_FAILURE);
    }
}

static void print_rows(weir_module module, const char *name, bool with_values)
{
    static uint64_t values[MAX_ROWS][THREADS];
    int lines[MAX_ROWS];
    void *device_values, *device_lines;
    weir_dim3 grid = {1, 1, 1}, block = {THREADS, 1, 1};
    weir_kernel kernel;

    need(weir_module_kernel(module, name, &kernel));
    need(weir_malloc(0, WEIR_MEMORY_DEVICE, sizeof(values), &device_values));
    need(weir_malloc(0, WEIR_MEMORY_DEVICE, sizeof(lines), &device_lines));
    need(weir_memset(device_values, 0, sizeof(values)));
    need(weir_memset(device_lines, 0, sizeof(lines)));
    need(WEIR_LAUNCH(kernel, grid, block, 0, NULL, device_values, device_lines));
    need(weir_memcpy(values, device_values, sizeof(values)));
    need(weir_memcpy(lines, device_lines, sizeof(lines)));
    need(weir_free(device_values));
    need(weir_free(device_lines));

    for (int row = 0; row < MAX_ROWS && lines[row] != 0; row++) {
        uint64_t digest = 0;

        for (int thread = 0; thread < THREADS; thread++) {
            digest = (digest ^ values[row][thread]) * UINT64_C(0x9e3779b97f4a7c15);
            digest ^= digest >> 32;
        }
        printf("%s %d %016" PRIx64 " line %d\n", name, row, digest, lines[row]);
        for (int thread = 0; with_values && thread < THREADS; thread++)
            printf("  %s %d, thread %d: %016" PRIx64 "\n", name, row, thread, values[row][thread]);
    }
}

int main(int argc, char **argv)
{
    static char source[MAX_SOURCE_BYTES];
    bool with_values = argc > 1 && strcmp(argv[1], "--values") == 0;

    for (int i = 1 + with_values; i < argc; i++) {
        FILE *file = fopen(argv[i], "r");
        weir_module module;
        char name[64];

        if (file == NULL) {
            perror(argv[i]);
            return EXIT_FAILURE;
        }
        source[fread(source, 1, sizeof(source) - 1, file)] = '\0';
        fclose(file);
        need(weir_module_compile(0, source, argv[i], NULL, &module));
        for (const char *at = source; (at = strstr(at + 1, "\nKERNEL(")) != NULL;)
            if (sscanf(at, "\nKERNEL(%63[a-z_]", name) == 1)
                print_rows(module, name, with_values);
        need(weir_module_unload(module));
    }
    return EXIT_SUCCESS;
}
