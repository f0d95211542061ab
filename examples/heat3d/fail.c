#include "fail.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <mpi.h>

void fail(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    fputs("heat3d: ", stderr);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    va_end(args);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

void check(weir_status status)
{
    if (status != WEIR_OK)
        fail("%s", weir_error_message());
}
