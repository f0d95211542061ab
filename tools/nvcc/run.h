/* The commands that weir-nvcc runs in the user's sight, with the user's output. */
#ifndef WEIR_NVCC_RUN_H
#define WEIR_NVCC_RUN_H

#include "options.h"

/* Frees the command. A program that fails has said why, so then the message is empty. */
weir_status nv_run(const nv_options *options, wr_words *command);
/* Starts a command with the system's C++ compiler. */
weir_status nv_compiler_command(wr_words *command);

#endif
