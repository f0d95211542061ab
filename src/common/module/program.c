#include "common/module/program.h"

#include "common/base/error.h"
#include "common/base/file.h"
#include "common/stream/watcher.h"
#include "toolchain/archive.h"
#include "toolchain/bounds.h"
#include "toolchain/cache.h"
#include "toolchain/image.h"
#include "toolchain/job.h"
#include "toolchain/signatures.h"

#include <stdlib.h>

static const char *arch_of(const wr_device *device)
{
    return device->texts[WEIR_DEVICE_ARCH];
}

static bool launches_are_observed(void)
{
    return wr_active->kernels->observes && wr_watching != NULL && wr_watching->checks;
}

static weir_status select_code(const wr_device *device, weir_image image, unsigned wanted,
                               weir_image *code)
{
    if (launches_are_observed())
        wanted |= WR_MEMBER_OBSERVED;
    return wr_image_select(wr_active->kernels->toolchain, arch_of(device), image, wanted, code);
}

weir_status wr_program_load(wr_device *device, const void *image, size_t size, wr_program *program)
{
    const wr_kernel_ops *ops = wr_active->kernels;
    weir_status status = WEIR_OK;
    weir_image code;

    *program = (wr_program){0};
    WR_TRY(select_code(device, (weir_image){image, size}, 0, &code));
    WR_TRY(wr_bytes_copy(code.data, code.size, &program->image));
    code.data = program->image.data;

    if (ops->signatures != NULL)
        status = wr_signatures_read(ops->signatures, code, &program->signatures);
    if (status == WEIR_OK)
        status = ops->load(device->index, code.data, code.size, &program->native);
    if (status == WEIR_ERR_INVALID_IMAGE)
        wr_error_prefix("the image does not load on %s", arch_of(device));
    if (status == WEIR_OK)
        program->device = device;
    else
        (void)wr_program_unload(program);
    return status;
}

static weir_status load_and_free(wr_device *device, wr_bytes *image, wr_program *program)
{
    weir_status status = wr_program_load(device, image->data, image->size, program);

    free(image->data);
    return status;
}

weir_status wr_program_compile(wr_device *device, const char *source, const char *name,
                               const char *const *options, wr_program *program)
{
    wr_compile_job job;
    wr_bytes image;

    *program = (wr_program){0};
    WR_TRY(wr_job_make(source, name, options, &job));
    job.arch = arch_of(device);
    job.observed = launches_are_observed();

    weir_status status = wr_cache_compile(wr_active->kernels->toolchain, &job, &image);
    wr_job_free(&job);
    return status == WEIR_OK ? load_and_free(device, &image, program) : status;
}

weir_status wr_program_link(wr_device *device, const weir_image *images, size_t count,
                            wr_program *program)
{
    weir_status status = WEIR_OK;
    wr_bytes image;

    *program = (wr_program){0};
    WR_REQUIRE(images);
    if (count == 0 || count > WR_MAX_LINK_IMAGES)
        return wr_fail(WEIR_ERR_INVALID_VALUE, "`count` is %zu, and must be from 1 to %d", count,
                       WR_MAX_LINK_IMAGES);

    weir_image *objects = calloc(count, sizeof(*objects));
    if (objects == NULL)
        return wr_fail_memory("the list of images");
    for (size_t i = 0; i < count && status == WEIR_OK; i++) {
        status = select_code(device, images[i], WR_MEMBER_RELOCATABLE, &objects[i]);
        if (status != WEIR_OK)
            wr_error_prefix("image %zu", i);
    }
    if (status == WEIR_OK)
        status = wr_active->kernels->link(device->index, arch_of(device), objects, count, &image);
    free(objects);
    return status == WEIR_OK ? load_and_free(device, &image, program) : status;
}

weir_status wr_program_unload(wr_program *program)
{
    weir_status status = WEIR_OK;

    if (program->device != NULL)
        status = wr_active->kernels->unload(program->device->index, program->native);
    wr_name_index_free(&program->names);
    wr_signatures_free(&program->signatures);
    free(program->image.data);
    *program = (wr_program){0};
    return status;
}
