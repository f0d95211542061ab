/* plugin-host LIBRARY: opens libweir, uses it on a thread that outlives dlclose, and does it all
 * again. It is a program of its own because weir-test is linked with the library. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <weir.h>

#define FIND(name)                                                                                 \
    __typeof__(name) *call_##name;                                                                 \
    find(library, #name, &call_##name)

static void require(bool condition, const char *what)
{
    if (condition)
        return;
    (void)fprintf(stderr, "plugin-host: %s\n", what);
    exit(EXIT_FAILURE);
}

static void find(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);

    require(address, name);
    memcpy(function, &address, sizeof(address));
}

static void *use_and_close(void *library)
{
    const size_t size = (size_t)1 << 24;
    weir_stream stream;
    void *block;

    FIND(weir_stream_per_thread);
    FIND(weir_malloc_async);
    FIND(weir_memset_async);
    FIND(weir_device_set);
    FIND(weir_error_message);
    require(call_weir_device_set(-5) == WEIR_ERR_INVALID_DEVICE, "device -5 was not refused");
    bool worked = call_weir_stream_per_thread(0, &stream) == WEIR_OK &&
                  call_weir_malloc_async(WEIR_MEMORY_DEVICE, size, stream, &block) == WEIR_OK &&
                  call_weir_memset_async(block, 1, size, stream) == WEIR_OK;
    require(worked, call_weir_error_message());
    /* Work is pending, and this thread's exit has yet to release its stream and its message. */
    require(dlclose(library) == 0, "dlclose failed");
    return NULL;
}

int main(int argc, char **argv)
{
    require(argc == 2, "usage: plugin-host LIBRARY");
    for (int round = 0; round < 2; round++) {
        void *library = dlopen(argv[1], RTLD_NOW);
        pthread_t thread;

        require(library, library ? "" : dlerror());
#ifndef WEIR_HIP_NVIDIA /* which links the driver */
        require(round > 0 || !(dlsym(library, "cuInit") || dlsym(library, "hipInit") ||
                               dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD)),
                "loading weir loaded a vendor's library");
#endif
        require(pthread_create(&thread, NULL, use_and_close, library) == 0, "no thread");
        pthread_join(thread, NULL);
    }
    puts("closed twice");
    return EXIT_SUCCESS;
}
