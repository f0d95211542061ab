#include "common/check/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The kernel answers with EFAULT where a load would raise a signal. */
bool wr_is_inaccessible(uintptr_t address)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    bool faults = write(ends[1], (const void *)address, 1) < 0 && errno == EFAULT;
    close(ends[0]);
    close(ends[1]);
    return faults;
}

/* A line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
static bool read_mapping(const char *line, uintptr_t address, weir_memory kind, uint64_t *identity)
{
    char *rest = NULL;
    uintptr_t start = strtoull(line, &rest, 16);

    if (*rest != '-' || address < start || address >= strtoull(rest + 1, &rest, 16))
        return false;
    bool is_readable = rest[0] == ' ' && rest[1] == 'r';
    for (int field = 0; field < 3 && rest != NULL; field++)
        rest = strchr(rest + 1, ' ');
    *identity = rest != NULL ? strtoull(rest, NULL, 10) : 0;
    if (*identity == 0 && is_readable && kind == WEIR_MEMORY_DEVICE)
        *identity = start;
    return true;
}

uint64_t wr_mapping_of(uintptr_t address, weir_memory kind)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL;
    size_t capacity = 0;
    uint64_t identity = 0;

    if (maps == NULL)
        return 0;
    while (getline(&line, &capacity, maps) > 0 && !read_mapping(line, address, kind, &identity))
        continue;
    free(line);
    (void)fclose(maps);
    return identity;
}
