/* NVRTC, for the CUDA driver and for HIP's NVIDIA platform. */
#include "vendor_parts.h"

#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef WEIR_CUDA_LIBDIR
#define WEIR_CUDA_LIBDIR NULL
#endif

#define NVRTC_FUNCTION(name)                                                                       \
    __typeof__(name) *call_##name;                                                                 \
    vendor_find(library, #name, &call_##name)

void *vendor_nvrtc_compile(const char *source, int major, int minor)
{
    void *library = vendor_library("libnvrtc.so", 13, WEIR_CUDA_LIBDIR);
    nvrtcProgram program;
    char arch[32];
    const char *options[] = {arch};
    size_t size = 0;
    char *cubin = NULL;

    if (!library)
        library = vendor_library("libnvrtc.so", 12, WEIR_CUDA_LIBDIR);
    if (!library) {
        (void)fputs("NVRTC 12 or 13 was not found\n", stderr);
        return NULL;
    }
    NVRTC_FUNCTION(nvrtcCreateProgram);
    NVRTC_FUNCTION(nvrtcCompileProgram);
    NVRTC_FUNCTION(nvrtcGetCUBINSize);
    NVRTC_FUNCTION(nvrtcGetCUBIN);
    NVRTC_FUNCTION(nvrtcDestroyProgram);

    (void)snprintf(arch, sizeof(arch), "-arch=sm_%d%d", major, minor);
    if (call_nvrtcCreateProgram(&program, source, "vendor.cu", 0, NULL, NULL) != NVRTC_SUCCESS)
        return NULL;
    if (call_nvrtcCompileProgram(program, 1, options) == NVRTC_SUCCESS &&
        call_nvrtcGetCUBINSize(program, &size) == NVRTC_SUCCESS)
        cubin = malloc(size);
    if (!cubin || call_nvrtcGetCUBIN(program, cubin) != NVRTC_SUCCESS) {
        (void)fprintf(stderr, "NVRTC could not compile with %s\n", arch);
        free(cubin);
        cubin = NULL;
    }
    call_nvrtcDestroyProgram(&program);
    return cubin;
}
