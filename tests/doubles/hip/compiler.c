/* The doubles of hipRTC, with the bitcode of ROCm 5.3 and later, and of the code object manager.
 * They are a library apart from the runtime, as in ROCm 7. hipRTC's header is not C in ROCm 5. */
#include "tests/doubles/core/sim.h"

#include <stdio.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum { COMGR_INVALID_ARGUMENT = 2 };

typedef struct comgr_action {
    uint64_t handle;
} comgr_action;

const char *hiprtcGetErrorString(int result)
{
    return sim_error_name(result);
}

int hiprtcCreateProgram(sim_program **program, const char *source, const char *name, int count,
                        const char **headers, const char **header_names)
{
    (void)name, (void)header_names;
    for (int i = 0; i < count; i++)
        if (*headers[i] == '\0')
            sim_trap("hipRTC crashes on an empty header");
    *program = sim_program_new();
    sim_program_add(*program, source, strlen(source));
    return SIM_OK;
}

int hiprtcCompileProgram(sim_program *program, int count, const char **options)
{
    char bitcode[4096];

    for (int i = 0; i + 2 < count; i++) {
        FILE *file =
            strcmp(options[i], "-mlink-bitcode-file") == 0 ? fopen(options[i + 2], "r") : NULL;

        if (file) {
            sim_program_add(program, bitcode, fread(bitcode, 1, sizeof(bitcode), file));
            (void)fclose(file);
        }
    }
    return sim_program_build(program) ? SIM_OK : SIM_RTC_COMPILATION;
}

int hiprtcDestroyProgram(sim_program **program)
{
    sim_program_free(*program);
    return SIM_OK;
}

/* The log has no NUL. */
int hiprtcGetProgramLogSize(const sim_program *program, size_t *size)
{
    return SIM_ANSWER(size, strlen(program->log));
}

int hiprtcGetProgramLog(const sim_program *program, void *log)
{
    for (size_t i = 0; program->log[i] != '\0'; i++)
        ((char *)log)[i] = program->log[i];
    return SIM_OK;
}

int hiprtcGetCodeSize(const sim_program *program, size_t *size)
{
    return SIM_ANSWER(size, program->image_size);
}

int hiprtcGetCode(const sim_program *program, char *code)
{
    memcpy(code, program->image, program->image_size);
    return SIM_OK;
}

/* It links bitcode but makes none. */
int hiprtcGetBitcodeSize(const sim_program *program, size_t *size)
{
    (void)program, (void)size;
    return SIM_RTC_COMPILATION;
}

int hiprtcGetBitcode(const sim_program *program, char *code)
{
    (void)program, (void)code;
    return SIM_RTC_COMPILATION;
}

int amd_comgr_create_action_info(comgr_action *action)
{
    return SIM_ANSWER(&action->handle, 1);
}

int amd_comgr_action_info_set_isa_name(comgr_action action, const char *name)
{
    (void)action;
    return strstr(name, "--gfx90a") ? SIM_OK : COMGR_INVALID_ARGUMENT;
}

int amd_comgr_destroy_action_info(comgr_action action)
{
    (void)action;
    return SIM_OK;
}
