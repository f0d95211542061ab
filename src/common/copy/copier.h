/* What the copy engine keeps for each device. */
#ifndef WR_COPY_COPIER_H
#define WR_COPY_COPIER_H

#include "common/copy/plan.h"
#include "common/module/program.h"

typedef enum wr_builtin {
    WR_BUILTIN_BOX,
    WR_BUILTIN_TABLE,
    WR_BUILTIN_LIST,
    WR_BUILTIN_SPANS,
    WR_BUILTIN_FILL,
    WR_BUILTIN_FILL_ELEMENTS,
    WR_BUILTINS
} wr_builtin;

enum { WR_REPEATS = 64 };

typedef struct wr_device_copier {
    wr_traits traits;
    wr_program program;
    void *functions[WR_BUILTINS];
    char kernels_text[2 * WR_TEXT_BYTES];
    pthread_mutex_t helpers_lock;
    struct wr_helper *helpers;                       /* see copy/detour.h */
    _Atomic(struct wr_repeat *) repeats[WR_REPEATS]; /* see copy/repeat.h */
} wr_device_copier;

static inline const wr_traits *wr_traits_of(const wr_device *device)
{
    return &device->copier->traits;
}

#endif
