#include "parts.h"

int download(const int *device_int)
{
    int class = -1; /* no C++ compiler would take this */

    cudaMemcpy(&class, device_int, sizeof class, cudaMemcpyDeviceToHost);
    return class;
}
