#include "vendor_parts.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

void *vendor_library(const char *stem, int version, const char *folder)
{
    char path[PATH_MAX];

    (void)snprintf(path, sizeof(path), "%s.%d", stem, version);
    void *library = dlopen(path, RTLD_NOW);
    if (library || !folder)
        return library;
    (void)snprintf(path, sizeof(path), "%s/%s.%d", folder, stem, version);
    return dlopen(path, RTLD_NOW);
}

void vendor_find(void *library, const char *name, void *function)
{
    void *address = library ? dlsym(library, name) : NULL;

    memcpy(function, &address, sizeof(address));
}

const struct vendor *vendor_open(const char *backend)
{
#ifdef WEIR_WITH_CUDA
    if (strcmp(backend, "cuda") == 0)
        return vendor_open_cuda();
#endif
#ifdef WEIR_WITH_HIP
    if (strcmp(backend, "hip") == 0)
        return vendor_open_hip();
#endif
    (void)backend;
    return NULL;
}
