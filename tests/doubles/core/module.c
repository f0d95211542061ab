/* Modules and launches. No code runs: a launch is checked, recorded, and takes its turn. */
#include "graph.h"

#include <ctype.h>
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define BUILTIN_PREFIX "wr_"

enum { CUDA_DEFAULT_SHARED_BYTES = 48 << 10, MAX_GRID_YZ = 65535, MAX_GLOBALS = 8 };
enum { ATTR_MAX_THREADS = 0, ATTR_SHARED_BYTES = 1, ATTR_REGISTERS = 4 };

typedef struct sim_module {
    sim_object object;
    const char *callers_image;
    char *image;
    size_t size;
    unsigned pending_launches;
    struct {
        const char *word; /* in `image` */
        char *address;
    } globals[MAX_GLOBALS];
} sim_module;

typedef struct launch_op {
    sim_op op;
    const sim_function *function;
} launch_op;

size_t sim_shared_limit(void)
{
    return sim_is_amd() ? 64 << 10 : 227 << 10;
}

/* Like the vendors, it believes the image's own lengths. */
size_t sim_image_size(const void *image)
{
    Elf64_Ehdr header;

    if (strncmp(image, ELFMAG, SELFMAG) != 0)
        return strlen(image);
    memcpy(&header, image, sizeof(header));
    return header.e_shoff + (size_t)header.e_shnum * header.e_shentsize;
}

int sim_module_load(void *handle_out, const void *image)
{
    size_t size = sim_image_size(image);
    sim_context *context;

    SIM_TRY(sim_context_get(&context));
    if (sim_is_amd() && strncmp(image, BUNDLE_MAGIC, strlen(BUNDLE_MAGIC)) == 0 && sim.rocm < 600)
        sim_trap("this ROCm aborts on a bundle with no code for the device");
    if (strncmp(image, ELFMAG, SELFMAG) != 0 && (sim_is_amd() || !strstr(image, ".version")))
        return SIM_INVALID_IMAGE;
    if (!sim_is_amd())
        SIM_TRY(sim_drain(context));

    sim_module *module = sim_object_new(SIM_MODULE, sizeof(*module), context);
    module->callers_image = image;
    module->image = memcpy(sim_new(size + 1), image, size);
    module->size = size;
    memcpy(handle_out, &module, sizeof(module));
    return SIM_OK;
}

int sim_module_unload(void *handle)
{
    sim_module *module = handle;

    SIM_TRY(sim_object_check(module, SIM_MODULE));
    if (sim_is_amd() && module->pending_launches > 0)
        sim_trap("the module's kernels have not finished");
    if (!sim_is_amd())
        SIM_TRY(sim_drain(module->object.context));
    for (size_t i = 0; i < MAX_GLOBALS && module->globals[i].word; i++)
        sim_block_release(sim_block_at(module->globals[i].address));
    free(module->image);
    module->image = NULL;
    sim_object_destroy(&module->object);
    return SIM_OK;
}

static bool is_in_word(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

static int find_word(const sim_module *module, const char *name, const char **word)
{
    size_t length = strlen(name);

    SIM_TRY(sim_object_check(module, SIM_MODULE));
    if (sim_is_amd() && module->object.context->device != sim_current_device())
        sim_trap("the module is of device %d, but device %d is current",
                 module->object.context->device, sim_current_device());
    if (sim_is_amd() && memcmp(module->callers_image, module->image, module->size) != 0)
        sim_trap("the image has changed, and HIP keeps no copy");
    if (length == 0)
        return SIM_INVALID_VALUE;

    const char *end = module->image + module->size;
    for (const char *at = module->image + 1;
         at < end && (at = memmem(at, (size_t)(end - at), name, length)); at++)
        if (!is_in_word(at[-1]) && !is_in_word(at[length]))
            return SIM_ANSWER(word, at);
    return SIM_NOT_FOUND;
}

int sim_module_function(void *handle_out, void *handle, const char *name)
{
    sim_module *module = handle;
    const char *word;

    SIM_TRY(find_word(module, name, &word));
    /* The copy engine would trust its kernels to move bytes. */
    if (strncmp(name, BUILTIN_PREFIX, strlen(BUILTIN_PREFIX)) == 0)
        return SIM_NOT_FOUND;

    sim_function *function =
        sim_object_new(SIM_FUNCTION, sizeof(*function), module->object.context);
    function->module = module;
    function->faults = strcmp(name, DOUBLE_FAULTING_KERNEL) == 0;
    function->has_parameters = strncmp(word + strlen(name), "()", 2) != 0;
    function->parameters = word + strlen(name);
    function->max_threads =
        strcmp(name, DOUBLE_BOUNDED_KERNEL) == 0 ? DOUBLE_BOUNDED_THREADS : SIM_BLOCK_THREADS;
    function->max_shared_bytes = (sim_is_amd() ? sim_shared_limit() : CUDA_DEFAULT_SHARED_BYTES) -
                                 DOUBLE_STATIC_SHARED_BYTES;
    memcpy(handle_out, &function, sizeof(function));
    return SIM_OK;
}

int sim_module_global(void *ptr_out, size_t *size, void *handle, const char *name)
{
    sim_module *module = handle;
    const char *word;
    size_t i = 0;

    SIM_TRY(find_word(module, name, &word));
    while (module->globals[i].word && module->globals[i].word != word)
        if (++i == MAX_GLOBALS)
            return SIM_OUT_OF_MEMORY;
    if (!module->globals[i].word) {
        SIM_TRY(sim_alloc(SIM_DEVICE, DOUBLE_GLOBAL_BYTES, &module->globals[i].address));
        sim_block_at(module->globals[i].address)->in_module = true;
        sim.live_objects--;
    }
    module->globals[i].word = word;
    memcpy(ptr_out, &module->globals[i].address, sizeof(char *));
    return SIM_ANSWER(size, DOUBLE_GLOBAL_BYTES);
}

static int check_function(const sim_function *function)
{
    SIM_TRY(sim_object_check(function, SIM_FUNCTION));
    return sim_object_check(function->module, SIM_MODULE);
}

int sim_function_attr(int *value, int attr, void *handle)
{
    const sim_function *function = handle;

    SIM_TRY(check_function(function));
    if (attr == ATTR_MAX_THREADS)
        return SIM_ANSWER(value, (int)function->max_threads);
    if (attr == ATTR_SHARED_BYTES)
        return SIM_ANSWER(value, DOUBLE_STATIC_SHARED_BYTES);
    return attr == ATTR_REGISTERS ? SIM_ANSWER(value, DOUBLE_REGISTERS) : SIM_INVALID_VALUE;
}

int sim_occupancy(int *blocks, void *handle, int block_threads, size_t shared_bytes)
{
    const sim_function *function = handle;

    SIM_TRY(check_function(function));
    if (block_threads <= 0)
        return SIM_INVALID_VALUE;
    if (shared_bytes > function->max_shared_bytes)
        return SIM_ANSWER(blocks, 0);

    int by_threads = SIM_UNIT_THREADS / block_threads;
    int by_memory = (int)(sim_shared_limit() / (shared_bytes + DOUBLE_STATIC_SHARED_BYTES));
    return SIM_ANSWER(blocks, by_threads < by_memory ? by_threads : by_memory);
}

static int check_launch(const sim_function *function, const struct double_launch *launch)
{
    uint64_t threads = 1;

    for (int axis = 0; axis < 3; axis++) {
        if (launch->grid[axis] == 0 || launch->block[axis] == 0 ||
            launch->grid[axis] > (axis == 0 ? INT32_MAX : MAX_GRID_YZ))
            return SIM_INVALID_VALUE;
        if (sim_is_amd() && (uint64_t)launch->grid[axis] * launch->block[axis] > UINT32_MAX)
            sim_trap("a dimension has 2^32 threads or more");
        threads *= launch->block[axis];
    }
    if (sim_is_amd() && launch->shared_bytes > function->max_shared_bytes)
        sim_trap("too much shared memory, which HIP does not always check");
    if (sim_is_amd() && function->has_parameters && !launch->args)
        sim_trap("the kernel has parameters but no arguments");
    if (threads > SIM_BLOCK_THREADS || launch->shared_bytes > function->max_shared_bytes ||
        (function->has_parameters && !launch->args))
        return SIM_INVALID_VALUE;
    if (threads > function->max_threads)
        return sim_is_amd() ? SIM_LAUNCH_FAILED : SIM_INVALID_VALUE;
    if (!launch->cooperative)
        return SIM_OK;
    if (sim.lacks_cooperation)
        return SIM_LAUNCH_FAILED;

    int per_unit = 0;
    SIM_TRY(sim_occupancy(&per_unit, (void *)function, (int)threads, launch->shared_bytes));
    uint64_t blocks = (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2];
    return blocks > (uint64_t)per_unit * (sim_is_amd() ? SIM_AMD_UNITS : SIM_CUDA_UNITS)
               ? SIM_GRID_TOO_LARGE
               : SIM_OK;
}

int sim_launch_check(void *handle, const struct double_launch *launch)
{
    SIM_TRY(check_function(handle));
    return check_launch(handle, launch);
}

static void finish_launch(sim_op *op)
{
    const sim_function *function = ((launch_op *)op)->function;

    function->module->pending_launches--;
    if (!function->faults)
        return;
    if (sim_is_amd() && sim.rocm < 700) {
        (void)fputs("test double: this ROCm ends the process at a kernel fault\n", stderr);
        abort();
    }
    sim_context_fault(function->object.context);
}

int sim_launch(void *handle, struct double_launch launch)
{
    const sim_function *function = handle;
    sim_stream *stream;

    SIM_TRY(check_function(function));
    SIM_TRY(sim_stream_for_work(launch.stream, &stream));
    if (stream->object.context != function->object.context)
        sim_trap("the kernel and the stream are of different contexts");
    if (stream->capture)
        return sim_capture_add(stream, (sim_work){SIM_KERNEL, .handle = handle, .launch = launch});
    SIM_TRY(check_launch(function, &launch));

    launch_op *job = sim_new(sizeof(*job));
    *job = (launch_op){{.takes_room = true, .finish = finish_launch}, function};
    function->module->pending_launches++;
    launch.device = stream->object.context->device;
    sim.last_launch = launch;
    sim.launches++;
    sim_submit(stream, &job->op);
    return SIM_OK;
}
