#include "kernel_support.h"

#include <sys/stat.h>
#include <unistd.h>

enum { MAX_ARGUMENTS = 32 };

weir_module module_from_file(const char *source_tree_path, const char *const *options)
{
    const char *path = test_source_path(source_tree_path);
    weir_module module;

    ASSERT_OK(weir_module_compile(0, test_read_file(path, NULL), path, options, &module));
    return module;
}

weir_kernel kernel_of(weir_module module, const char *name)
{
    weir_kernel kernel;

    ASSERT_OK(weir_module_kernel(module, name, &kernel));
    return kernel;
}

int64_t device_attr(weir_device_attr attr)
{
    int64_t value;

    ASSERT_OK(weir_device_get_attr(0, attr, &value));
    return value;
}

const char *device_arch(void)
{
    const char *arch;

    ASSERT_OK(weir_device_get_text(0, WEIR_DEVICE_ARCH, &arch));
    return arch;
}

void *on_device(const void *data, size_t size)
{
    void *copy = test_alloc(0, WEIR_MEMORY_DEVICE, size);

    ASSERT_OK(weir_memcpy(copy, data, size));
    return copy;
}

void run_kernel(weir_kernel kernel, unsigned blocks, unsigned threads, void *const *args)
{
    ASSERT_OK(weir_launch(kernel, LINE_OF(blocks), LINE_OF(threads), 0, args, NULL));
}

int answer_of(weir_module module)
{
    int answer = -1;
    int *out = on_device(&answer, sizeof(answer));

    run_kernel(kernel_of(module, "answer"), 1, 1, ARGS(&out));
    ASSERT_OK(weir_memcpy(&answer, out, sizeof(answer)));
    ASSERT_OK(weir_module_unload(module));
    test_free(out);
    return answer;
}

int answer_from(const char *source, const char *name, const char *const *options)
{
    weir_module module;

    ASSERT_OK(weir_module_compile(0, source, name, options, &module));
    return answer_of(module);
}

const char *scratch_file(const char *name, const char *text)
{
    for (const char *slash = strchr(name, '/'); slash != NULL; slash = strchr(slash + 1, '/'))
        mkdir(test_scratch_path(test_format("%.*s", (int)(slash - name), name)), S_IRWXU);

    const char *path = test_scratch_path(name);
    test_write_file(path, text, strlen(text));
    return path;
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static size_t append_words(const char **argv, size_t count, const char *const *words)
{
    for (; words != NULL && *words != NULL; words++) {
        ASSERT(count + 1 < MAX_ARGUMENTS);
        argv[count++] = *words;
    }
    return count;
}

struct test_child run_weir_cc(const char *const *arguments)
{
    const char *argv[MAX_ARGUMENTS] = {test_build_path("tools/weir-cc")};

    append_words(argv, 1, arguments);
    return test_run_program(argv);
}

weir_image image_from(const char *source, const char *const *arguments)
{
    const char *output = test_scratch_path("made.img");
    const char *argv[MAX_ARGUMENTS] = {scratch_file("made.cu", source), "-o", output};
    size_t count = append_words(argv, 3, arguments);
    bool names_arch = false;
    weir_image image;

    for (size_t i = 0; i < count; i++)
        names_arch |= strncmp(argv[i], "--arch", strlen("--arch")) == 0;
    if (!names_arch)
        append_words(argv, count,
                     WORDS("--backend", test_machine.backend, "--arch", device_arch()));

    struct test_child child = run_weir_cc(argv);
    ASSERT_MSG(child.exit_code == 0, "weir-cc failed: %s", child.output);
    image.data = test_read_file(output, &image.size);
    return image;
}
