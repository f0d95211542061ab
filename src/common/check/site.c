#include "common/check/site.h"

#include "common/base/array.h"
#include "common/base/error.h"
#include "common/base/loader.h"
#include "common/check/tree.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <link.h>
#include <unistd.h>

static void add_position(wr_positions *positions, const wr_position *position)
{
    if (positions->count < WR_MOST_POSITIONS)
        positions->at[positions->count++] = *position;
}

#ifdef WEIR_HAVE_LIBDW

#include <dwarf.h>
#include <elfutils/libdwfl.h>

/* clang-format off */
#define DW_SYMBOLS(X)                                                                              \
    X(dwfl_begin) X(dwfl_end) X(dwfl_linux_proc_report) X(dwfl_linux_proc_find_elf)                \
    X(dwfl_report_end) X(dwfl_addrmodule) X(dwfl_module_addrname) X(dwfl_module_getdwarf)          \
    X(elf_version) X(elf_memory) X(elf_end) X(dwarf_begin_elf) X(dwarf_end)                        \
    X(dwarf_addrdie) X(dwarf_nextcu) X(dwarf_offdie) X(dwarf_haspc) X(dwarf_child)                 \
    X(dwarf_siblingof) X(dwarf_tag) X(dwarf_diename) X(dwarf_attr) X(dwarf_attr_integrate)         \
    X(dwarf_formudata) X(dwarf_getsrcfiles) X(dwarf_filesrc)                                       \
    X(dwarf_getsrc_die) X(dwarf_linesrc) X(dwarf_lineno) X(dwarf_linecol)
/* clang-format on */

typedef struct dw_library {
    DW_SYMBOLS(WR_SYMBOL_FIELD)
} dw_library;

typedef struct open_kernel {
    wr_kernel_code *code;
    Elf *elf;
    Dwarf *dwarf;
} open_kernel;

/* A position on its way out through the functions that were inlined around it. */
typedef struct lookup {
    wr_positions *found;
    wr_position position;
    Dwarf_Die unit;
    Dwarf_Addr address;
} lookup;

static dw_library dw;
static Dwfl *process;
static WR_ARRAY(open_kernel) kernels;

static bool load_libdw(void)
{
#define DW_ROW(name) WR_SYMBOL(dw_library, name, false)
    static const wr_symbol symbols[] = {DW_SYMBOLS(DW_ROW)};
    static const char *const sonames[] = {"libdw.so.1", NULL};
    static bool tried, loaded;
    void *library;

    if (!tried) {
        tried = true;
        wr_error_mute();
        loaded = wr_library_open(sonames, NULL, &library) == WEIR_OK &&
                 wr_library_bind(library, symbols, WR_COUNT(symbols), &dw) == WEIR_OK &&
                 dw.elf_version(EV_CURRENT) != EV_NONE;
        wr_error_unmute();
    }
    return loaded;
}

/* libdw's own search for separate debug files may turn to a debuginfod server, and a report must
 * not wait for the network. */
static int no_separate_debuginfo(Dwfl_Module *module, void **data, const char *name,
                                 Dwarf_Addr base, const char *file, const char *link, GElf_Word crc,
                                 char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)crc,
        (void)found;
    return -1;
}

static Dwarf *open_program(lookup *sought)
{
    static Dwfl_Callbacks callbacks = {.find_debuginfo = no_separate_debuginfo};
    Dwarf_Addr bias = 0;

    callbacks.find_elf = dw.dwfl_linux_proc_find_elf;
    if (process == NULL && (process = dw.dwfl_begin(&callbacks)) != NULL) {
        dw.dwfl_linux_proc_report(process, getpid());
        dw.dwfl_report_end(process, NULL, NULL);
    }

    Dwfl_Module *module = dw.dwfl_addrmodule(process, sought->address);
    if (module == NULL)
        return NULL;
    sought->position.function = dw.dwfl_module_addrname(module, sought->address);

    Dwarf *dwarf = dw.dwfl_module_getdwarf(module, &bias);
    sought->address -= bias;
    return dwarf;
}

/* A module's file is gone once it is loaded, so its copy in memory is read. */
static Dwarf *open_kernel_code(lookup *sought, wr_kernel_code *code)
{
    sought->address -= code->base;
    for (size_t i = 0; i < kernels.count; i++)
        if (kernels.items[i].code == code)
            return kernels.items[i].dwarf;
    if (!WR_ARRAY_RESERVE(&kernels, 1))
        return NULL;

    Elf *elf = dw.elf_memory(code->elf, code->size);
    Dwarf *dwarf = elf != NULL ? dw.dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    kernels.items[kernels.count++] = (open_kernel){wr_kernel_code_retain(code), elf, dwarf};
    return dwarf;
}

static bool find_unit(Dwarf *dwarf, lookup *sought)
{
    Dwarf_Die *unit = &sought->unit;
    size_t header;

    if (dw.dwarf_addrdie(dwarf, sought->address, unit) && dw.dwarf_haspc(unit, sought->address) > 0)
        return true;
    /* Clang writes no table of address ranges. */
    for (Dwarf_Off at = 0, next; dw.dwarf_nextcu(dwarf, at, &next, &header, NULL, NULL, NULL) == 0;
         at = next)
        if (dw.dwarf_offdie(dwarf, at + header, unit) && dw.dwarf_haspc(unit, sought->address) > 0)
            return true;
    return false;
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;

    dw.dwarf_formudata(dw.dwarf_attr(entry, name, &attribute), &number);
    return number;
}

/* Code that is declared artificial counts as its caller's. GCC says that of lambdas too. */
static bool is_hidden(Dwarf_Die *function, const char *name)
{
    Dwarf_Attribute attribute;

    return dw.dwarf_attr_integrate(function, DW_AT_artificial, &attribute) != NULL &&
           name != NULL && strncmp(name, "operator()", strlen("operator()")) != 0;
}

static bool is_in_device_library(const wr_position *position)
{
    return position->file != NULL && strstr(position->file, "<weir>") != NULL;
}

static void leave_inlined(lookup *sought, Dwarf_Die *call)
{
    wr_position *position = &sought->position;
    Dwarf_Files *files = NULL;

    position->function = dw.dwarf_diename(call);
    if (!is_hidden(call, position->function) && !is_in_device_library(position))
        add_position(sought->found, position);
    dw.dwarf_getsrcfiles(&sought->unit, &files, NULL);
    position->file = dw.dwarf_filesrc(files, number_of(call, DW_AT_call_file), NULL, NULL);
    position->line = (int)number_of(call, DW_AT_call_line);
    position->column = (int)number_of(call, DW_AT_call_column);
}

/* Finds the scopes around the address, and leaves them from the innermost. A function may be
 * described inside another that does not hold its code. Returns whether the function was found. */
static bool leave_scopes(lookup *sought, Dwarf_Die *parent)
{
    Dwarf_Die entry;

    for (int end = dw.dwarf_child(parent, &entry); end == 0;
         end = dw.dwarf_siblingof(&entry, &entry)) {
        bool holds = dw.dwarf_haspc(&entry, sought->address) > 0;
        int tag = dw.dwarf_tag(&entry);

        if (leave_scopes(sought, &entry))
            return true;
        if (holds && tag == DW_TAG_inlined_subroutine)
            leave_inlined(sought, &entry);
        if (holds && tag == DW_TAG_subprogram) {
            sought->position.function = dw.dwarf_diename(&entry);
            return true;
        }
    }
    return false;
}

static void locate(wr_positions *found, const char *address, wr_kernel_code *code)
{
    lookup sought = {.found = found, .position.address = address, .address = (uintptr_t)address};
    wr_position *position = &sought.position;
    Dwarf *dwarf = NULL;

    if (load_libdw())
        dwarf = code != NULL ? open_kernel_code(&sought, code) : open_program(&sought);

    Dwarf_Line *row = dwarf != NULL && find_unit(dwarf, &sought)
                          ? dw.dwarf_getsrc_die(&sought.unit, sought.address)
                          : NULL;
    if (row != NULL && dw.dwarf_lineno(row, &position->line) == 0 && position->line != 0) {
        dw.dwarf_linecol(row, &position->column);
        position->file = dw.dwarf_linesrc(row, NULL, NULL);
        leave_scopes(&sought, &sought.unit);
    }
    add_position(found, position);
}

void wr_sites_release(void)
{
    if (process != NULL)
        dw.dwfl_end(process);
    process = NULL;
    while (kernels.count != 0) {
        open_kernel *kernel = &kernels.items[--kernels.count];

        dw.dwarf_end(kernel->dwarf);
        dw.elf_end(kernel->elf);
        wr_kernel_code_release(kernel->code);
    }
}

#else

static void locate(wr_positions *found, const char *address, wr_kernel_code *code)
{
    (void)code;
    add_position(found, &(wr_position){.address = address});
}

void wr_sites_release(void)
{
}

#endif

static const struct link_map *module_at(const char *address)
{
    struct link_map *module = NULL;
    Dl_info info;

    return dladdr1(address, &info, (void **)&module, RTLD_DL_LINKMAP) != 0 ? module : NULL;
}

bool wr_positions_add(wr_positions *positions, const void *site, wr_kernel_code *code)
{
    /* A return address may belong to the next line; the byte before it is inside the call. */
    const char *address = (const char *)site - 1;
    const struct link_map *module = module_at(address);

    /* What starts main and threads. */
    if (positions->count != 0 && module != NULL && strstr(module->l_name, "/libc.so") != NULL)
        return false;
    locate(positions, address, code);
    return positions->count < WR_MOST_POSITIONS;
}

void wr_position_describe(const wr_position *position, wr_text_buffer *text)
{
    const struct link_map *module = module_at(position->address);

    if (position->file != NULL) {
        wr_text_add_name(text, position->file);
        wr_text_add(text, ":%d", position->line);
        return;
    }
    /* In the form that addr2line takes. */
    if (module != NULL) {
        wr_text_add_name(text, module->l_name[0] ? module->l_name : program_invocation_name);
        wr_text_add(text, "+");
    }
    wr_text_add(text, "0x%" PRIxPTR, (uintptr_t)position->address - (module ? module->l_addr : 0));
    if (position->function != NULL) {
        char *readable = wr_demangle(position->function);

        wr_text_add(text, " in ");
        wr_text_add_name(text, readable != NULL ? readable : position->function);
        free(readable);
    }
}

uint64_t wr_position_identity(const wr_position *position)
{
    return position->file != NULL ? wr_mix(wr_mix_text(position->file) + (uint64_t)position->line)
                                  : (uintptr_t)position->address;
}
