#include "common/check/heap.h"

#include "common/base/file.h"

atomic_bool wr_check_gave_up;

bool wr_check_allocated(bool succeeded)
{
    if (!succeeded && !atomic_exchange(&wr_check_gave_up, true))
        wr_print_stderr(
            "weir: the checker has run out of memory and reports nothing from here on\n");
    return succeeded;
}

void *wr_check_alloc(size_t size)
{
    void *memory = malloc(size);

    return wr_check_allocated(memory != NULL) ? memory : NULL;
}
