#include "host/kernel/module.h"

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "common/base/file.h"
#include "common/base/poison.h"
#include "toolchain/scratch.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A module may be loaded where another was. The loader orders the two, and this shows that order to
 * ThreadSanitizer, which cannot see into the loader. */
static atomic_uint unloads;

/* The loader takes a file that has an earlier one's name for that one, so each gets a number. */
static atomic_ullong loads;

static void *open_as_file(const wr_elf *code, unsigned long long number)
{
    char name[WR_SCRATCH_NAME_BYTES];
    wr_scratch scratch;
    void *library = NULL;

    (void)snprintf(name, sizeof(name), "module-%llu.so", number);
    wr_error_mute();
    if (wr_scratch_open(&scratch) == WEIR_OK) {
        if (wr_scratch_append(&scratch, name, code->data, code->size) == WEIR_OK) {
            wr_scratch_path path = wr_scratch_at(&scratch, name);
            library = dlopen(path.text, RTLD_NOW | RTLD_LOCAL);
        }
        wr_scratch_close(&scratch);
    }
    wr_error_unmute();
    return library;
}

/* The loader does not say whether it failed for the file, or for lack of mappings or addresses. */
static weir_status fail_to_load(const wr_elf *code)
{
    enum { MAPPINGS = 8 }; /* more than a module takes */
    size_t step = wr_round_up(code->size / MAPPINGS + 1, (size_t)sysconf(_SC_PAGESIZE));
    char *trial = mmap(NULL, MAPPINGS * step, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bool has_room = trial != MAP_FAILED;

    for (size_t i = 1; has_room && i < MAPPINGS; i += 2)
        has_room = mprotect(trial + i * step, step, PROT_READ) == 0;
    if (trial != MAP_FAILED)
        (void)munmap(trial, MAPPINGS * step);
    if (has_room)
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the host code does not load: %s", dlerror());
    return wr_fail(WEIR_ERR_OUT_OF_MEMORY,
                   "the process has no room for another module (vm.max_map_count, ulimit -v)");
}

/* For systems whose temporary folders are full, read-only or mounted noexec. It is the second
 * choice because debuggers cannot follow it. */
static weir_status open_in_memory(const wr_elf *code, unsigned long long number, void **library)
{
    char path[256] = "/proc/self/fd";
    size_t length = strlen(path);
    int file = wr_file_avoid_standard(memfd_create("weir-module", MFD_CLOEXEC));

    if (file < 0)
        return wr_fail(WEIR_ERR_BACKEND, "cannot make a file for the module: %m");
    /* Descriptors are reused, so the number is spelled in steps that lead nowhere. */
    for (; number != 0; number >>= 1, length += 2)
        memcpy(path + length, number & 1 ? "/." : "//", 3);
    (void)snprintf(path + length, sizeof(path) - length, "/%d", file);

    weir_status status = WEIR_OK;
    if (!wr_write_all(file, code->data, code->size))
        status = wr_fail(WEIR_ERR_OUT_OF_MEMORY, "cannot write a file for the module: %m");
    else if ((*library = dlopen(path, RTLD_NOW | RTLD_LOCAL)) == NULL)
        status = fail_to_load(code);
    (void)close(file);
    return status;
}

static size_t local_size(const wr_elf *code)
{
    for (size_t i = 0; i < code->header.e_phnum; i++) {
        wr_elf_segment segment = wr_elf_segment_at(code, i);

        if (segment.p_type == PT_TLS)
            return segment.p_memsz;
    }
    return 0;
}

/* Copies one of abi.h's structures from a module that was built with `known` bytes of it. */
static void adopt(void *whole, size_t size, const void *stored, size_t known)
{
    memcpy(memset(whole, 0, size), stored, wr_min(size, known));
}

static void add_function(wr_host_module *module, const wr_abi_kernel *kernel)
{
    wr_host_function *function = &module->functions[module->function_count++];

    function->module = module;
    adopt(&function->kernel, sizeof(*kernel), kernel,
          wr_max(kernel->parameters[kernel->parameter_count].size,
                 offsetof(wr_abi_kernel, launch_bound) + sizeof(kernel->launch_bound)));
}

static int by_address(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const wr_host_function *)left)->kernel.address;
    uintptr_t b = (uintptr_t)((const wr_host_function *)right)->kernel.address;

    return (a > b) - (a < b);
}

static weir_status fit_warps(wr_host_function *function, const wr_host_profile *profile)
{
    unsigned suited = function->kernel.flags & (WR_ABI_NARROW_WARPS | WR_ABI_WIDE_WARPS);

    function->warp_size = suited != 0 ? profile->warp_size : 32;
    if (suited == 0 || suited & wr_host_profile_warps(profile))
        return WEIR_OK;
    return wr_fail(WEIR_ERR_INVALID_IMAGE,
                   "its code is not for warps of %u lanes; build it with WEIR_HOST_PROFILE=%s",
                   profile->warp_size, profile->name);
}

static weir_status keep_code(wr_host_module *module)
{
    const wr_elf *elf = &module->image.code;

    if (wr_host_symbol_find(&module->symbols, STT_FUNC, "__tsan_init") == NULL)
        return WEIR_OK;
    if ((module->code = malloc(sizeof(*module->code) + elf->size)) == NULL)
        return wr_fail_memory("the module's code");
    *module->code = (wr_kernel_code){1, module->base, elf->size};
    memcpy(module->code->elf, elf->data, elf->size);
    return WEIR_OK;
}

static weir_status read_module(wr_host_module *module, const wr_host_profile *profile)
{
    for (const wr_abi_kernel *const *at = module->abi.kernels; at < module->abi.kernels_end; at++) {
        if (*at == NULL)
            continue;
        add_function(module, *at);
        if (profile != NULL)
            WR_TRY(fit_warps(&module->functions[module->function_count - 1], profile));
    }
    qsort(module->functions, module->function_count, sizeof(module->functions[0]), by_address);
    WR_TRY(wr_host_symbols_read(&module->image, &module->symbols));
    return keep_code(module);
}

weir_status wr_host_module_load(const void *data, size_t size, const wr_abi_services *services,
                                const wr_host_profile *profile, wr_host_module **module)
{
    wr_elf_symbol entry, thread_index;
    wr_host_image image;

    WR_TRY(wr_host_image_open(data, size, &image));
    if (image.relocatable)
        return wr_fail(WEIR_ERR_INVALID_IMAGE,
                       "the image is relocatable; give it to weir_module_link");
    if (!wr_elf_find(&image.code, "__weir_module", &entry) ||
        !wr_elf_find(&image.code, "threadIdx", &thread_index))
        return wr_fail(WEIR_ERR_INVALID_IMAGE, "the host code is not a module of kernels");

    unsigned long long number = atomic_fetch_add(&loads, 1);
    void *library = open_as_file(&image.code, number);
    if (library == NULL)
        WR_TRY(open_in_memory(&image.code, number, &library));

    const wr_abi_module *abi = dlsym(library, entry.name);
    size_t entries = abi != NULL ? (size_t)(abi->kernels_end - abi->kernels) : 0;
    wr_host_module *made = calloc(1, sizeof(*made) + entries * sizeof(made->functions[0]));
    if (abi == NULL || made == NULL) {
        free(made);
        (void)dlclose(library);
        return wr_fail_memory("the module");
    }
    (void)atomic_load(&unloads);
    made->image = image;
    made->library = library;
    made->base = (uintptr_t)abi - entry.value;
    adopt(&made->abi, sizeof(*abi), abi, entry.size);
    made->local_size = local_size(&image.code);
    made->local_offset = thread_index.value;
    memcpy(abi->services, services,
           wr_min(wr_max(made->abi.services_size, offsetof(wr_abi_services, zero)),
                  sizeof(*services)));

    weir_status status = read_module(made, profile);
    if (status == WEIR_OK)
        *module = made;
    else
        wr_host_module_unload(made);
    return status;
}

void wr_host_module_unload(wr_host_module *module)
{
    atomic_fetch_add(&unloads, 1);
    (void)dlclose(module->library);
    wr_kernel_code_release(module->code);
    wr_host_symbols_free(&module->symbols);
    free(module);
}

/* The rewriter leaves it in a static variable of the kernel. */
static unsigned launch_bound(const wr_host_function *function, const char *name)
{
    const wr_host_module *module = function->module;
    const wr_host_symbol *bound =
        wr_starts_with(name, "_Z")
            ? wr_host_symbol_find(&module->symbols, STT_OBJECT, "_ZZ%sE12__weir_bound", name + 2)
            : wr_host_symbol_find(&module->symbols, STT_OBJECT, "_ZZ%zu%sE12__weir_bound",
                                  strlen(name), name);

    return bound != NULL ? *(const unsigned *)(module->base + bound->elf.value)
                         : function->kernel.launch_bound;
}

weir_status wr_host_module_function(wr_host_module *module, const char *name,
                                    wr_host_function **function)
{
    const wr_host_symbol *symbol = wr_host_symbol_find(&module->symbols, STT_FUNC, "%s", name);
    wr_host_function key = {0}, *found = NULL;

    if (symbol != NULL) {
        key.kernel.address = (void (*)(void))(module->base + symbol->elf.value);
        found = bsearch(&key, module->functions, module->function_count, sizeof(key), by_address);
    }
    if (found == NULL)
        return wr_fail(WEIR_ERR_NOT_FOUND, "the module has no kernel `%s`", name);
    atomic_store(&found->name, symbol->elf.name);
    atomic_store(&found->shared_bytes, symbol->shared_bytes);
    atomic_store(&found->launch_bound, launch_bound(found, name));
    *function = found;
    return WEIR_OK;
}

void wr_host_module_poison_shared(const wr_host_module *module, uintptr_t thread_locals)
{
    for (size_t i = 0; i < module->symbols.shared.count; i++) {
        const wr_shared_variable *variable = &module->symbols.shared.items[i];

        if (variable->role != WR_SHARED_INTERNAL)
            wr_poison((void *)(thread_locals + variable->offset), variable->size);
    }
}

static bool within(uintptr_t address, size_t size, uintptr_t begin, size_t length)
{
    return address - begin < length && size <= length - (address - begin);
}

/* Takes and gives addresses as they are in the image. */
static bool find_constants(const wr_elf *code, uintptr_t address, size_t size,
                           wr_elf_segment *segment)
{
    for (size_t i = 0; i < code->header.e_phnum; i++) {
        *segment = wr_elf_segment_at(code, i);
        if ((segment->p_type == PT_GNU_RELRO ||
             (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W))) &&
            within(address, size, segment->p_vaddr, segment->p_memsz))
            return true;
    }
    return false;
}

/* A variable that is static or const goes by its plain name on a GPU, but is mangled here. */
static const wr_host_symbol *find_variable(const wr_host_symbols *symbols, const char *name)
{
    const wr_host_symbol *found = wr_host_symbol_find(symbols, STT_OBJECT, "%s", name);

    if (wr_starts_with(name, "__weir"))
        return NULL;
    return found != NULL ? found
                         : wr_host_symbol_find(symbols, STT_OBJECT, "_ZL%zu%s", strlen(name), name);
}

weir_status wr_host_module_variable(const wr_host_module *module, const char *name, void **ptr,
                                    size_t *size)
{
    const wr_elf *code = &module->image.code;
    const wr_host_symbol *found = find_variable(&module->symbols, name);
    wr_elf_segment segment;

    if (found == NULL)
        return wr_fail(WEIR_ERR_NOT_FOUND, "the module has no variable `%s`", name);
    wr_elf_symbol symbol = found->elf;
    uintptr_t address = module->base + symbol.value;
    /* A copy to a const variable is allowed on a GPU, so it must not crash here. */
    if (find_constants(code, symbol.value, symbol.size, &segment)) {
        uintptr_t page = address - address % (uintptr_t)sysconf(_SC_PAGESIZE);

        if (mprotect((void *)page, address - page + symbol.size, PROT_READ | PROT_WRITE) != 0)
            return wr_fail(WEIR_ERR_BACKEND, "cannot make the variable `%s` writable: %m", name);
    }
    *ptr = (void *)address;
    *size = symbol.size;
    return WEIR_OK;
}

wr_module_part wr_host_module_part(const wr_host_module *module, uintptr_t address, size_t size,
                                   uintptr_t *begin, uintptr_t *end)
{
    const wr_elf *code = &module->image.code;
    uintptr_t inner = address - module->base;
    wr_elf_segment segment;
    bool mapped = false;

    if (find_constants(code, inner, size, &segment)) {
        *begin = module->base + segment.p_vaddr;
        *end = *begin + segment.p_memsz;
        return WR_MODULE_CONSTANTS;
    }
    for (size_t i = 0; i < code->header.e_phnum; i++) {
        segment = wr_elf_segment_at(code, i);
        mapped |=
            segment.p_type == PT_LOAD && within(inner, size, segment.p_vaddr, segment.p_memsz);
    }
    for (size_t i = 0; mapped && i < code->symbol_count; i++) {
        wr_elf_symbol symbol = wr_elf_symbol_at(code, i);

        if (symbol.type == STT_OBJECT && within(inner, size, symbol.value, symbol.size)) {
            *begin = module->base + symbol.value;
            *end = *begin + symbol.size;
            return WR_MODULE_VARIABLE;
        }
    }
    return WR_MODULE_NOTHING;
}
