/* The system's C++ compiler: finding it, telling its version and running it. */
#ifndef WR_TOOLCHAIN_HOST_COMPILER_H
#define WR_TOOLCHAIN_HOST_COMPILER_H

#include "toolchain/host/scratch.h"

/* Arguments that the caller keeps alive. Start from zero. */
typedef struct wr_command_line {
    const char **words;
    size_t count, capacity;
    bool incomplete; /* memory ran out, which wr_host_compiler_run reports */
} wr_command_line;

void wr_command_add_all(wr_command_line *command, const char *const *words, size_t count);
#define WR_COMMAND_ADD(command, ...)                                                               \
    wr_command_add_all((command), (const char *const[]){__VA_ARGS__},                              \
                       WR_COUNT(((const char *const[]){__VA_ARGS__})))

/* The file in the scratch folder that gathers what the compiler prints. */
#define WR_COMPILER_LOG "log"

/* Runs the compiler to make the file `output` in `scratch`, and frees `command`. If it does not,
 * the result is WEIR_ERR_COMPILE with "<failure>:" and the log. */
weir_status wr_host_compiler_run(const wr_scratch *scratch, wr_command_line *command,
                                 const char *output, const char *failure);

weir_status wr_host_compiler_identify(char *text, size_t size);

#endif
