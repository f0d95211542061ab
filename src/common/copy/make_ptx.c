/* make-ptx ARGS.h KERNELS.cu OUTPUT: builds the kernels' PTX where the toolkit has no nvcc. */
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_TEXT = 1 << 20 };

static char text[MAX_TEXT];

static _Noreturn void fail(const char *what, const char *why)
{
    (void)fprintf(stderr, "make-ptx: %s: %s\n", what, why);
    _Exit(EXIT_FAILURE);
}

static size_t append_file(const char *path, size_t length)
{
    FILE *file = fopen(path, "r");

    if (!file)
        fail(path, "cannot open it");
    length += fread(text + length, 1, MAX_TEXT - 1 - length, file);
    if (!feof(file) || fclose(file) != 0)
        fail(path, "cannot read all of it");
    return length;
}

int main(int argc, char **argv)
{
    const char *const options[] = {"-std=c++17"};
    nvrtcProgram program = NULL;
    size_t size = 0;

    if (argc != 4)
        fail("usage", "make-ptx ARGS.h KERNELS.cu OUTPUT");
    append_file(argv[2], append_file(argv[1], 0));
    if (nvrtcCreateProgram(&program, text, argv[2], 0, NULL, NULL) != NVRTC_SUCCESS)
        fail(argv[2], "NVRTC does not start");
    if (nvrtcCompileProgram(program, 1, options) != NVRTC_SUCCESS) {
        if (nvrtcGetProgramLogSize(program, &size) != NVRTC_SUCCESS || size > MAX_TEXT ||
            nvrtcGetProgramLog(program, text) != NVRTC_SUCCESS)
            fail(argv[2], "NVRTC failed");
        fail(argv[2], text);
    }
    if (nvrtcGetPTXSize(program, &size) != NVRTC_SUCCESS || size > MAX_TEXT ||
        nvrtcGetPTX(program, text) != NVRTC_SUCCESS)
        fail(argv[2], "NVRTC gave no PTX");

    FILE *output = fopen(argv[3], "w");
    if (!output || fputs(text, output) < 0 || fclose(output) != 0)
        fail(argv[3], "cannot write it");
    /* NVRTC keeps memory to the end, which a sanitised build would report at a normal exit. */
    _Exit(EXIT_SUCCESS);
}
