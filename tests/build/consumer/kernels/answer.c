/* Prints what the embedded kernel computes. It is both C and C++. */
#include <weir.h>

#include <stdio.h>

extern const unsigned char the_answer_image[];
extern const size_t the_answer_image_size;

int main(void)
{
    const weir_dim3 one = {1, 1, 1};
    weir_module module;
    weir_kernel kernel;
    void *result;
    void *args[] = {&result};

    if (weir_module_load(0, the_answer_image, the_answer_image_size, &module) ||
        weir_module_kernel(module, "answer", &kernel) ||
        weir_malloc(0, WEIR_MEMORY_PINNED, sizeof(int), &result) ||
        weir_launch(kernel, one, one, 0, args, NULL) || weir_device_sync(0)) {
        puts(weir_error_message());
        return 1;
    }
    printf("%d\n", *(int *)result);
    return 0;
}
