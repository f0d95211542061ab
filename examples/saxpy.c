#include <stdio.h>
#include <stdlib.h>
#include <weir.h>

static const char source[] =
    "extern \"C\" __global__ void saxpy(int n, float a, const float *x, float *y) {\n"
    "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "    if (i < n) y[i] += a * x[i];\n"
    "}\n";

static void check(weir_status status)
{
    if (status != WEIR_OK) {
        fprintf(stderr, "%s\n", weir_error_message());
        exit(1);
    }
}

int main(void)
{
    int n = 4;
    float a = 2, host[2][4] = {{1, 2, 3, 4}, {10, 20, 30, 40}};
    void *x, *y;
    weir_module module;
    weir_kernel saxpy;

    check(weir_module_compile(0, source, "saxpy.cu", NULL, &module));
    check(weir_module_kernel(module, "saxpy", &saxpy));
    check(weir_upload_async(host[0], sizeof host[0], NULL, &x));
    check(weir_upload_async(host[1], sizeof host[1], NULL, &y));
    void *args[] = {&n, &a, &x, &y};
    check(weir_launch(saxpy, (weir_dim3){1, 1, 1}, (weir_dim3){64, 1, 1}, 0, args, NULL));
    check(weir_memcpy(host[1], y, sizeof host[1]));
    printf("%g %g %g %g on %s\n", host[1][0], host[1][1], host[1][2], host[1][3],
           weir_backend_name());
    check(weir_shutdown());
}
