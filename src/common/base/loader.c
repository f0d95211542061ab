#include "common/base/loader.h"

#include "common/base/error.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

enum { OPEN_FLAGS = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE, ATTEMPTS_BYTES = 2048 };

static void *try_open(const char *file, char attempts[ATTEMPTS_BYTES])
{
    void *library = dlopen(file, OPEN_FLAGS);

    if (library == NULL) {
        const char *why = dlerror();
        size_t used = strlen(attempts);
        (void)snprintf(attempts + used, ATTEMPTS_BYTES - used, "%s%s", used > 0 ? "; " : "",
                       why != NULL ? why : "it cannot be opened");
    }
    return library;
}

weir_status wr_library_open(const char *const *sonames, const char *directory, void **library)
{
    char attempts[ATTEMPTS_BYTES] = "";
    bool has_directory = directory != NULL && *directory != '\0';
    void *found = NULL;

    for (size_t i = 0; found == NULL && sonames[i] != NULL; i++)
        found = dlopen(sonames[i], OPEN_FLAGS | RTLD_NOLOAD);
    for (size_t i = 0; found == NULL && sonames[i] != NULL; i++) {
        char path[PATH_MAX];

        found = try_open(sonames[i], attempts);
        if (found == NULL && has_directory &&
            (size_t)snprintf(path, sizeof(path), "%s/%s", directory, sonames[i]) < sizeof(path))
            found = try_open(path, attempts);
    }
    if (found == NULL)
        return wr_fail(WEIR_ERR_NOT_FOUND, "%s", attempts);
    *library = found;
    return WEIR_OK;
}

weir_status wr_library_bind(void *library, const wr_symbol *symbols, size_t count, void *table)
{
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(library, symbols[i].name);

        if (address == NULL && !symbols[i].optional)
            return wr_fail(WEIR_ERR_BACKEND, "%s has no function %s", wr_library_path(library),
                           symbols[i].name);
        memcpy((char *)table + symbols[i].offset, &address, sizeof(address));
    }
    return WEIR_OK;
}

const char *wr_library_path(void *library)
{
    struct link_map *map = NULL;

    return dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "an unknown library";
}

char *wr_demangle(const char *symbol)
{
    static const char *const sonames[] = {"libstdc++.so.6", NULL};
    static const wr_symbol entry = {"__cxa_demangle", 0, false};
    char *(*demangle)(const char *symbol, char *buffer, size_t *size, int *status) = NULL;
    void *library;

    if (symbol == NULL || strncmp(symbol, "_Z", 2) != 0)
        return NULL;
    wr_error_mute();
    if (wr_library_open(sonames, NULL, &library) == WEIR_OK)
        (void)wr_library_bind(library, &entry, 1, &demangle);
    wr_error_unmute();
    return demangle != NULL ? demangle(symbol, NULL, NULL, NULL) : NULL;
}
