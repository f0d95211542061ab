/* What the suites of kernels, modules, the cache and weir-cc share. All work on device 0. */
#ifndef WEIR_TESTS_KERNEL_SUPPORT_H
#define WEIR_TESTS_KERNEL_SUPPORT_H

#include "tests/support/harness.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define ARGS(...) ((void *const[]){__VA_ARGS__})
#define LINE_OF(count) ((weir_dim3){(count), 1, 1})

/* Source for a kernel named `answer` that stores an int. */
#define ANSWER(expression)                                                                         \
    "extern \"C\" __global__ void answer(int *out) { *out = " expression "; }\n"

weir_module module_from_file(const char *source_tree_path, const char *const *options);
weir_kernel kernel_of(weir_module module, const char *name);
int64_t device_attr(weir_device_attr attr);
const char *device_arch(void);

/* Device memory that holds a copy of `data`. */
void *on_device(const void *data, size_t size);
void run_kernel(weir_kernel kernel, unsigned blocks, unsigned threads, void *const *args);

/* What the module's `answer` stores. The module is unloaded. */
int answer_of(weir_module module);
int answer_from(const char *source, const char *name, const char *const *options);

/* Writes a file in the test's folder, making the folders above it, and returns its path. */
const char *scratch_file(const char *name, const char *text);
bool file_exists(const char *path);

struct test_child run_weir_cc(const char *const *arguments);
/* The image that weir-cc makes of `source`, for device 0 unless `arguments` say otherwise. */
weir_image image_from(const char *source, const char *const *arguments);

#endif
