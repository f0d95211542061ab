/* Modules: programs with a handle, and the kernels and globals that were looked up in them. */
#include "common/base/file.h"
#include "common/memory/extent.h"
#include "common/module/kernel.h"
#include "common/module/symbol.h"
#include "common/runtime/call.h"
#include "common/runtime/layer.h"
#include "common/stream/stream.h"
#include "toolchain/bounds.h"
#include "toolchain/store.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

typedef struct wr_module {
    wr_slot slot;
    /* Guards the two collections, and the program's names. It lasts as long as the slot, so a
     * look-up that races with the unload can still take it. */
    pthread_mutex_t lock;
    bool lock_ready;
    wr_program program;
    void *kernels;            /* a tree of wr_kernel, by name */
    WR_ARRAY(void *) globals; /* those that are in the index of memory */
} wr_module;

static wr_handles modules = {.type = WR_HANDLE_MODULE, .object_size = sizeof(wr_module)};

static weir_status publish(wr_program *program, weir_module *handle)
{
    void *object;
    weir_status status = wr_handles_take(&modules, &object);

    if (status != WEIR_OK) {
        wr_error_mute();
        wr_program_unload(program);
        wr_error_unmute();
        return status;
    }
    wr_module *module = object;
    if (!module->lock_ready)
        pthread_mutex_init(&module->lock, NULL);
    module->lock_ready = true;
    module->program = *program;
    module->kernels = NULL;
    memset(&module->globals, 0, sizeof(module->globals));
    *handle = wr_handles_publish(&modules, &module->slot);
    return WEIR_OK;
}

static weir_status find_and_lock(weir_module handle, wr_module **found)
{
    wr_module *module = wr_handles_find(&modules, handle);

    if (module != NULL) {
        pthread_mutex_lock(&module->lock);
        if (wr_handles_find(&modules, handle) == module) {
            *found = module;
            return WEIR_OK;
        }
        pthread_mutex_unlock(&module->lock);
    }
    return wr_handles_refuse(&modules, handle);
}

static const char *loggable(const char *text)
{
    return text != NULL ? text : "NULL";
}

static weir_status module_compile(int index, const char *source, const char *name,
                                  const char *const *options, weir_module *module)
{
    wr_program program;
    wr_device *device;

    WR_REQUIRE(module);
    WR_TRY(wr_device_open(index, &device));
    WR_TRY(wr_program_compile(device, source, name, options, &program));
    return publish(&program, module);
}

weir_status weir_module_compile(int device, const char *source, const char *name,
                                const char *const *options, weir_module *module)
{
    WR_RETURN(module_compile(device, source, name, options, module), "%d, %p, %s, %p", device,
              (const void *)source, loggable(name), (const void *)options);
}

static weir_status module_load(int index, const void *image, size_t size, weir_module *module)
{
    wr_program program;
    wr_device *device;

    WR_REQUIRE(module);
    WR_TRY(wr_device_open(index, &device));
    WR_TRY(wr_program_load(device, image, size, &program));
    return publish(&program, module);
}

weir_status weir_module_load(int device, const void *image, size_t size, weir_module *module)
{
    WR_RETURN(module_load(device, image, size, module), "%d, %p, %zu", device, image, size);
}

static weir_status module_load_file(int index, const char *path, weir_module *module)
{
    wr_device *device;
    wr_bytes image;

    WR_REQUIRE(path);
    WR_REQUIRE(module);
    WR_TRY(wr_device_open(index, &device));
    WR_TRY(wr_file_read(path, WR_MAX_IMAGE_BYTES, &image));

    weir_status status = module_load(index, image.data, image.size, module);
    if (status != WEIR_OK)
        wr_error_prefix("%s", path);
    free(image.data);
    return status;
}

weir_status weir_module_load_file(int device, const char *path, weir_module *module)
{
    WR_RETURN(module_load_file(device, path, module), "%d, %s", device, loggable(path));
}

static weir_status module_link(int index, const weir_image *images, size_t count,
                               weir_module *module)
{
    wr_program program;
    wr_device *device;

    WR_REQUIRE(module);
    WR_TRY(wr_device_open(index, &device));
    WR_TRY(wr_program_link(device, images, count, &program));
    return publish(&program, module);
}

weir_status weir_module_link(int device, const weir_image *images, size_t count,
                             weir_module *module)
{
    WR_RETURN(module_link(device, images, count, module), "%d, %p, %zu", device,
              (const void *)images, count);
}

static void destroy_kernel(void *kernel)
{
    wr_kernel_destroy(kernel);
}

/* The handle has been revoked, and the module's kernels have finished. */
static weir_status release(wr_module *module)
{
    tdestroy(module->kernels, destroy_kernel);
    for (size_t i = 0; i < module->globals.count; i++)
        wr_extent_remove(module->globals.items[i], WR_ORIGIN_GLOBAL);
    free(module->globals.items);
    weir_status status = wr_program_unload(&module->program);
    wr_handles_recycle(&modules, &module->slot);
    return status;
}

static weir_status module_unload(weir_module handle)
{
    wr_module *module;

    if (handle == NULL)
        return WEIR_OK;
    WR_TRY(find_and_lock(handle, &module));
    wr_device *device = module->program.device;
    pthread_mutex_unlock(&module->lock);

    /* After a fault nothing runs any more. After any other failure something might. */
    weir_status waited = wr_device_finish(device);
    if (waited != WEIR_OK && waited != WEIR_ERR_DEVICE_FAULT)
        return waited;

    WR_TRY(find_and_lock(handle, &module));
    wr_handles_revoke(&module->slot, handle);
    pthread_mutex_unlock(&module->lock);
    if (waited == WEIR_OK)
        return release(module);
    wr_error_mute();
    release(module);
    wr_error_unmute();
    return waited;
}

weir_status weir_module_unload(weir_module module)
{
    WR_RETURN_RELEASE(module_unload(module), "%p", (void *)module);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const wr_kernel *)a)->name, ((const wr_kernel *)b)->name);
}

static weir_status fetch_kernel(wr_module *module, const char *name, weir_kernel *handle)
{
    wr_kernel wanted = {.name = (char *)name};
    wr_kernel **known = tfind(&wanted, &module->kernels, compare_names);
    wr_kernel *kernel;

    if (known != NULL) {
        *handle = wr_kernel_handle(*known);
        return WEIR_OK;
    }
    WR_TRY(wr_kernel_create(&module->program, name, &kernel));
    if (tsearch(kernel, &module->kernels, compare_names) == NULL) {
        wr_kernel_destroy(kernel);
        return wr_fail_memory("a kernel");
    }
    *handle = wr_kernel_handle(kernel);
    return WEIR_OK;
}

static weir_status module_kernel(weir_module handle, const char *name, weir_kernel *kernel)
{
    wr_module *module;

    WR_REQUIRE(name);
    WR_REQUIRE(kernel);
    WR_TRY(find_and_lock(handle, &module));
    weir_status status = fetch_kernel(module, name, kernel);
    pthread_mutex_unlock(&module->lock);
    return status;
}

weir_status weir_module_kernel(weir_module module, const char *name, weir_kernel *kernel)
{
    WR_RETURN(module_kernel(module, name, kernel), "%p, %s", (void *)module, loggable(name));
}

/* The vendors know a global only as part of a larger block, so weir keeps its exact bounds. */
static weir_status index_global(wr_module *module, void *base, size_t size)
{
    wr_extent extent;

    if (size == 0 || wr_extent_find(base, &extent))
        return WEIR_OK;
    if (!WR_ARRAY_RESERVE(&module->globals, 1))
        return wr_fail_memory("a global");
    extent = (wr_extent){.base = base,
                         .size = size,
                         .device_base = base,
                         .kind = WEIR_MEMORY_DEVICE,
                         .device = module->program.device->index,
                         .origin = WR_ORIGIN_GLOBAL};
    WR_TRY(wr_extent_add(&extent));
    module->globals.items[module->globals.count++] = base;
    return WEIR_OK;
}

static weir_status module_global(weir_module handle, const char *name, void **ptr, size_t *size)
{
    wr_module *module;
    wr_definition found;

    WR_REQUIRE(name);
    WR_REQUIRE(ptr);
    WR_TRY(find_and_lock(handle, &module));
    weir_status status = wr_symbol_find(&module->program, WR_DEFINES_VARIABLE, name, &found);
    if (status == WEIR_OK)
        status = index_global(module, found.address, found.size);
    pthread_mutex_unlock(&module->lock);

    WR_TRY(status);
    *ptr = found.address;
    if (size != NULL)
        *size = found.size;
    return WEIR_OK;
}

weir_status weir_module_global(weir_module module, const char *name, void **ptr, size_t *size)
{
    WR_RETURN(module_global(module, name, ptr, size), "%p, %s", (void *)module, loggable(name));
}

static void unload_all(void)
{
    unsigned cursor = 0;

    wr_error_mute();
    for (wr_module *module; (module = wr_handles_next(&modules, &cursor)) != NULL;)
        if (wr_handles_revoke(&module->slot, (const void *)atomic_load(&module->slot.handle)))
            release(module);
    wr_error_unmute();
}

const wr_layer wr_module_layer = {.configure = wr_store_configure, .quiesce = unload_all};
