#include "common/check/site.h"

#include "common/base/error.h"
#include "common/base/loader.h"
#include "common/check/tree.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <link.h>
#include <unistd.h>

typedef struct position {
    const char *file; /* NULL if unknown */
    const char *function;
    int line, column;
} position;

#ifdef WEIR_HAVE_LIBDW

#include <elfutils/libdwfl.h>

#define DW_SYMBOLS(X)                                                                              \
    X(dwfl_begin)                                                                                  \
    X(dwfl_end)                                                                                    \
    X(dwfl_linux_proc_report)                                                                      \
    X(dwfl_linux_proc_find_elf)                                                                    \
    X(dwfl_report_end)                                                                             \
    X(dwfl_addrmodule)                                                                             \
    X(dwfl_module_addrname)                                                                        \
    X(dwfl_module_addrdie)                                                                         \
    X(dwfl_module_nextcu)                                                                          \
    X(dwarf_haspc)                                                                                 \
    X(dwarf_getsrc_die)                                                                            \
    X(dwarf_linesrc)                                                                               \
    X(dwarf_lineno)                                                                                \
    X(dwarf_linecol)

typedef struct dw_library {
    DW_SYMBOLS(WR_SYMBOL_FIELD)
} dw_library;

static dw_library dw;
static Dwfl *session;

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
                 wr_library_bind(library, symbols, WR_COUNT(symbols), &dw) == WEIR_OK;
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

static bool open_session(void)
{
    static Dwfl_Callbacks callbacks = {.find_debuginfo = no_separate_debuginfo};

    if (session != NULL)
        return true;
    if (!load_libdw())
        return false;
    callbacks.find_elf = dw.dwfl_linux_proc_find_elf;
    session = dw.dwfl_begin(&callbacks);
    if (session == NULL)
        return false;
    dw.dwfl_linux_proc_report(session, getpid());
    dw.dwfl_report_end(session, NULL, NULL);
    return true;
}

static Dwarf_Die *unit_at(Dwfl_Module *module, uintptr_t address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dw.dwfl_module_addrdie(module, address, bias);

    if (unit != NULL && dw.dwarf_haspc(unit, address - *bias) > 0)
        return unit;
    /* Clang writes no table of address ranges. */
    for (unit = NULL; (unit = dw.dwfl_module_nextcu(module, unit, bias)) != NULL;)
        if (dw.dwarf_haspc(unit, address - *bias) > 0)
            break;
    return unit;
}

static position locate(uintptr_t address)
{
    Dwfl_Module *module = open_session() ? dw.dwfl_addrmodule(session, address) : NULL;
    position found = {0};
    Dwarf_Addr bias;

    if (module == NULL)
        return found;
    found.function = dw.dwfl_module_addrname(module, address);

    Dwarf_Die *unit = unit_at(module, address, &bias);
    Dwarf_Line *line = unit != NULL ? dw.dwarf_getsrc_die(unit, address - bias) : NULL;
    if (line != NULL && dw.dwarf_lineno(line, &found.line) == 0 && found.line != 0) {
        dw.dwarf_linecol(line, &found.column);
        found.file = dw.dwarf_linesrc(line, NULL, NULL);
    }
    return found;
}

void wr_sites_release(void)
{
    if (session != NULL)
        dw.dwfl_end(session);
    session = NULL;
}

#else

static position locate(uintptr_t address)
{
    (void)address;
    return (position){0};
}

void wr_sites_release(void)
{
}

#endif

/* A return address may belong to the next line; the byte before it is inside the call. */
static char *inside_call(void *site)
{
    return (char *)site - 1;
}

/* In the form that addr2line takes. */
static void add_module_and_offset(char *address, wr_text_buffer *text)
{
    struct link_map *module = NULL;
    Dl_info info;

    if (dladdr1(address, &info, (void **)&module, RTLD_DL_LINKMAP) == 0 || module == NULL) {
        wr_text_add(text, "%p", (void *)address);
        return;
    }
    wr_text_add_name(text, module->l_name[0] != '\0' ? module->l_name : program_invocation_name);
    wr_text_add(text, "+0x%" PRIxPTR, (uintptr_t)address - (uintptr_t)module->l_addr);
}

void wr_site_describe(void *site, wr_text_buffer *text)
{
    position where = locate((uintptr_t)inside_call(site));

    if (where.file != NULL) {
        wr_text_add_name(text, where.file);
        wr_text_add(text, ":%d", where.line);
        return;
    }
    add_module_and_offset(inside_call(site), text);
    if (where.function != NULL) {
        wr_text_add(text, " in ");
        wr_text_add_name(text, where.function);
    }
}

uint64_t wr_site_identity(void *site)
{
    position where = locate((uintptr_t)inside_call(site));

    if (where.file == NULL)
        return (uintptr_t)site;

    uint64_t identity = wr_mix((uint64_t)where.line << 32 | (uint32_t)where.column);
    for (const char *at = where.file; *at != '\0'; at++)
        identity = wr_mix(identity + (unsigned char)*at);
    return identity;
}
