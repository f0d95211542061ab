#include "common/copy/builtin.h"

#include "common/base/error.h"
#include "common/copy/copier.h"

#include <stdio.h>
#include <string.h>

static const unsigned char source[] = {
#include "src/common/copy/kernel_args.h.inc"
#include "src/common/copy/kernels.cu.inc"
    0};

static const char *const function_names[WR_BUILTINS] = {
    [WR_BUILTIN_BOX] = "wr_copy_box",   [WR_BUILTIN_TABLE] = "wr_copy_table",
    [WR_BUILTIN_LIST] = "wr_copy_list", [WR_BUILTIN_SPANS] = "wr_copy_spans",
    [WR_BUILTIN_FILL] = "wr_fill_box",  [WR_BUILTIN_FILL_ELEMENTS] = "wr_fill_elements"};

const char *wr_builtin_source(void)
{
    return (const char *)source;
}

bool wr_builtin_loaded(const wr_device *device, const char **text)
{
    *text = device->copier->kernels_text;
    return device->copier->traits.has_kernels;
}

static weir_status fetch_functions(wr_device *device)
{
    wr_device_copier *copier = device->copier;
    weir_status status = WEIR_OK;

    for (int i = 0; i < WR_BUILTINS && status == WEIR_OK; i++)
        status = wr_active->kernels->function(device->index, copier->program.native,
                                              function_names[i], &copier->functions[i]);
    if (status != WEIR_OK)
        wr_builtin_unload(device);
    return status;
}

static bool load_embedded(wr_device *device)
{
#ifdef WR_BUILTIN_PTX
    static const unsigned char ptx[] = {
#include "src/common/copy/kernels.ptx.inc"
        0};

    return strcmp(wr_active->name, "cuda") == 0 &&
           wr_program_load(device, ptx, sizeof(ptx), &device->copier->program) == WEIR_OK &&
           fetch_functions(device) == WEIR_OK;
#else
    (void)device;
    return false;
#endif
}

static weir_status compile(wr_device *device)
{
    WR_TRY(wr_program_compile(device, wr_builtin_source(), "weir-builtin.cu", NULL,
                              &device->copier->program));
    return fetch_functions(device);
}

/* The compiler also stands in for PTX that is newer than the driver. */
static const char *load(wr_device *device)
{
    wr_traits *traits = &device->copier->traits;

    if (traits->forced == WR_FORCE_VENDOR)
        return "turned off by WEIR_COPY_ROUTE";
    if (!traits->is_gpu && traits->forced != WR_FORCE_KERNEL)
        return "not needed on this backend";
    if (load_embedded(device)) {
        traits->has_kernels = true;
        return "embedded PTX";
    }
    traits->has_kernels = compile(device) == WEIR_OK;
    return traits->has_kernels ? "compiled at run time" : wr_error_cause();
}

void wr_builtin_load(wr_device *device)
{
    wr_device_copier *copier = device->copier;
    /* The call that opens the device will succeed, so the thread keeps its latest failure. */
    struct wr_failure *saved = wr_error_set_aside();

    (void)snprintf(copier->kernels_text, sizeof(copier->kernels_text), "%s", load(device));
    wr_error_restore(saved);
}

void wr_builtin_unload(wr_device *device)
{
    device->copier->traits.has_kernels = false;
    wr_error_mute();
    (void)wr_program_unload(&device->copier->program);
    wr_error_unmute();
}
