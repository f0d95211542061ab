/* The kernels and variables that are compiled into the program. Each unit becomes a module on a
 * device when one of them is first used there. */
#include "runtime_layer/registry.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TAG "E10__weir_tag"

typedef struct variable {
    struct variable *next_managed;
    weir_runtime_unit *unit;
    const char *name;
    void *managed; /* its one memory for all devices, or NULL if each has its own */
    size_t size;
} variable;

typedef struct kernel {
    weir_runtime_kernel given;
    struct {
        weir_kernel handle;
        size_t shared_limit;
    } on[LAYER_MAX_DEVICES];
} kernel;

/* Over the loading of modules and kernels, and these. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static variable *managed_variables;

/* These run before main, where no status can be returned. */
static void *must(void *made, const char *what)
{
    if (made == NULL) {
        (void)fprintf(stderr, "weir: cannot set up %s: %s\n", what, weir_error_message());
        abort();
    }
    return made;
}

static void add(layer_kind kind, const void *key, void *value)
{
    must(layer_remember((layer_entry){kind, key, value, .device = 0}) == cudaSuccess ? value : NULL,
         "the program's device code");
}

void weir_runtime_add_kernel(const weir_runtime_kernel *given)
{
    layer_entry known;

    pthread_mutex_lock(&lock);
    if (!layer_recall(LAYER_KERNEL, given->stub, &known)) {
        kernel *made = must(calloc(1, sizeof(*made)), "a kernel");

        made->given = *given;
        add(LAYER_KERNEL, given->stub, made);
    }
    pthread_mutex_unlock(&lock);
}

static variable *add_variable(const void *key, variable given)
{
    variable *made = must(malloc(sizeof(*made)), given.name);

    *made = given;
    add(LAYER_VARIABLE, key, made);
    return made;
}

void weir_runtime_add_variable(weir_runtime_unit *unit, const void *shadow, const char *name)
{
    add_variable(shadow, (variable){.unit = unit, .name = name});
}

/* The reference is absent from the module if no kernel uses it. Its memory is the host's own, and
 * a copy would order the streams. */
static void bind_managed(const variable *managed, weir_module module)
{
    void *reference;

    if (weir_module_global(module, managed->name, &reference, NULL) == WEIR_OK)
        memcpy(reference, &managed->managed, sizeof(managed->managed));
}

void *weir_runtime_add_managed(weir_runtime_unit *unit, const void *initial, size_t size,
                               const char *name)
{
    void *memory = NULL;

    (void)weir_malloc(0, WEIR_MEMORY_MANAGED, size, &memory);
    memcpy(must(memory, name), initial, size);
    (void)weir_check_host_access(memory, size, WEIR_WRITE);
    pthread_mutex_lock(&lock);
    managed_variables =
        add_variable(memory, (variable){managed_variables, unit, name, memory, size});
    weir_module *modules = unit->loaded;
    for (int device = 0; modules != NULL && device < LAYER_MAX_DEVICES; device++)
        if (modules[device] != NULL)
            bind_managed(managed_variables, modules[device]);
    pthread_mutex_unlock(&lock);
    return memory;
}

/* After the program's own destructors, and before the checker looks for leaks. */
__attribute__((destructor)) static void free_managed(void)
{
    for (const variable *each = managed_variables; each != NULL; each = each->next_managed)
        (void)weir_free(each->managed);
}

static cudaError_t load(weir_runtime_unit *unit, int device, weir_module *module)
{
    if (unit->loaded == NULL)
        unit->loaded = calloc(LAYER_MAX_DEVICES, sizeof(weir_module));
    if (unit->loaded == NULL)
        return cudaErrorMemoryAllocation;
    weir_module *loaded = (weir_module *)unit->loaded + device;
    if (*loaded == NULL) {
        TRY_WEIR(
            weir_module_load(device, unit->image, (size_t)(unit->image_end - unit->image), loaded));
        for (const variable *each = managed_variables; each != NULL; each = each->next_managed)
            if (each->unit == unit)
                bind_managed(each, *loaded);
    }
    *module = *loaded;
    return cudaSuccess;
}

/* A local class is mangled as Z, its function's symbol less the _Z, E, and its own name. The symbol
 * of an extern "C" function is the plain name, which there follows its length. */
static cudaError_t look_up(weir_module module, const char *local_type, weir_kernel *handle)
{
    const char *start = strchr(local_type, 'Z');
    char *symbol;

    if (asprintf(&symbol, "_%.*s", (int)(strlen(start) - strlen(TAG)), start) < 0)
        return cudaErrorMemoryAllocation;
    char *plain;
    bool is_plain = strtoul(symbol + 2, &plain, 10) == strlen(plain);
    cudaError_t error = layer_error(weir_module_kernel(module, is_plain ? plain : symbol, handle));
    free(symbol);
    return error == cudaErrorInvalidSymbol ? cudaErrorInvalidKernelImage : error;
}

static cudaError_t fetch(kernel *wanted, int device)
{
    weir_module module;
    int64_t fixed;

    if (wanted->on[device].handle != NULL)
        return cudaSuccess;
    TRY(load(wanted->given.unit, device, &module));
    TRY(look_up(module, wanted->given.local_type, &wanted->on[device].handle));
    TRY_WEIR(
        weir_kernel_get_attr(wanted->on[device].handle, WEIR_KERNEL_STATIC_SHARED_BYTES, &fixed));
    int64_t most = LAYER_UNASKED_SHARED_BYTES;
    if (!wanted->given.needs_opt_in)
        TRY_WEIR(weir_device_get_attr(device, WEIR_DEVICE_MAX_SHARED_BYTES, &most));
    wanted->on[device].shared_limit = most > fixed ? (size_t)(most - fixed) : 0;
    return cudaSuccess;
}

cudaError_t layer_find_kernel(const void *stub, weir_kernel *handle, size_t **shared_limit)
{
    layer_entry entry;
    int device;

    TRY(layer_GetDevice(&device));
    if (!layer_recall(LAYER_KERNEL, stub, &entry))
        return layer_fail(cudaErrorInvalidDeviceFunction, "that is no __global__ function");
    kernel *found = entry.value;
    pthread_mutex_lock(&lock);
    cudaError_t error = fetch(found, device);
    *handle = found->on[device].handle;
    *shared_limit = &found->on[device].shared_limit;
    pthread_mutex_unlock(&lock);
    return error;
}

static cudaError_t find_variable(const void *symbol, void **ptr, size_t *size)
{
    weir_module module = NULL;
    layer_entry entry;
    int device;

    REQUIRE(ptr != NULL && size != NULL);
    TRY(layer_GetDevice(&device));
    if (!layer_recall(LAYER_VARIABLE, symbol, &entry))
        return layer_fail(cudaErrorInvalidSymbol, "that is no __device__ or __constant__ variable");
    const variable *found = entry.value;
    if (found->managed != NULL) {
        *ptr = found->managed;
        *size = found->size;
        return cudaSuccess;
    }
    pthread_mutex_lock(&lock);
    cudaError_t error = load(found->unit, device, &module);
    pthread_mutex_unlock(&lock);
    TRY(error);
    return layer_error(weir_module_global(module, found->name, ptr, size));
}

cudaError_t layer_GetSymbolAddress(void **ptr, const void *symbol)
{
    size_t size;

    return find_variable(symbol, ptr, &size);
}

cudaError_t layer_GetSymbolSize(size_t *size, const void *symbol)
{
    void *ptr;

    return find_variable(symbol, &ptr, size);
}

static void unload(weir_runtime_unit *unit, int device)
{
    weir_module *modules = unit->loaded;

    if (modules != NULL) {
        (void)weir_module_unload(modules[device]);
        modules[device] = NULL;
    }
}

void layer_unload_device(int device)
{
    pthread_mutex_lock(&lock);
    for (layer_entry entry = {0}; layer_next(LAYER_KERNEL, &entry);) {
        kernel *each = entry.value;

        each->on[device].handle = NULL;
        unload(each->given.unit, device);
    }
    for (layer_entry entry = {0}; layer_next(LAYER_VARIABLE, &entry);)
        unload(((variable *)entry.value)->unit, device);
    pthread_mutex_unlock(&lock);
}
