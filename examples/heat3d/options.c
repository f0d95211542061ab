#include "options.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <mpi.h>

enum { MIN_SIZE = 8, MAX_SIZE = 16384 };

static const char usage[] =
    "Usage: mpirun -n RANKS heat3d [OPTION]...\n"
    "Solve the heat equation in a periodic cube, and compare with the analytic solution.\n"
    "\n"
    "  --size=N         cells along each edge, 8 to 16384 (default 64)\n"
    "  --steps=N        time steps (default 100)\n"
    "  --ranks=XxYxZ    ranks along each axis (default: chosen by MPI)\n"
    "  --buffers=KIND   what MPI sends from: pinned, or device for a GPU-aware MPI\n"
    "                   (default: ask MPI)\n"
    "  --graph          record the step once, and replay it\n"
    "  --no-sharing     use MPI even between ranks that can share device memory\n"
    "  --vendor-copies  move each face with the vendor's own call, not all in one batch\n"
    "  --slice=FILE     write the middle plane as a PGM image\n"
    "  --help           show this text\n";

/* Reads a number that is followed by `end`, and steps past both. */
static bool take_number(const char **text, char end, long min, long max, int *number)
{
    char *rest;
    const long value = strtol(*text, &rest, 10);

    if (rest == *text || *rest != end || value < min || value > max)
        return false;
    *text = rest + 1;
    *number = (int)value;
    return true;
}

static bool take_option(int letter, const char *value, struct options *options)
{
    switch (letter) {
    case 'n':
        return take_number(&value, '\0', MIN_SIZE, MAX_SIZE, &options->size);
    case 't':
        return take_number(&value, '\0', 1, INT_MAX, &options->steps);
    case 'r':
        return take_number(&value, 'x', 1, MAX_SIZE, &options->ranks[0]) &&
               take_number(&value, 'x', 1, MAX_SIZE, &options->ranks[1]) &&
               take_number(&value, '\0', 1, MAX_SIZE, &options->ranks[2]);
    case 'b':
        options->buffers = strcmp(value, "device") == 0 ? BUFFERS_DEVICE : BUFFERS_PINNED;
        return options->buffers == BUFFERS_DEVICE || strcmp(value, "pinned") == 0;
    case 'g':
        options->graph = true;
        return true;
    case 'm':
        options->no_sharing = true;
        return true;
    case 'v':
        options->vendor_copies = true;
        return true;
    case 's':
        options->slice_path = value;
        return true;
    default:
        return false;
    }
}

/* `mistake` is the argument at fault, or NULL after --help. */
static _Noreturn void leave(const char *mistake)
{
    int rank;

    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0 && mistake)
        fprintf(stderr, "heat3d: bad argument %s\n", mistake);
    if (rank == 0)
        fputs(usage, mistake ? stderr : stdout);
    MPI_Finalize();
    exit(mistake ? 2 : EXIT_SUCCESS);
}

struct options options_parse(int argc, char **argv)
{
    static const struct option known[] = {
        {"size", required_argument, NULL, 'n'},    {"steps", required_argument, NULL, 't'},
        {"ranks", required_argument, NULL, 'r'},   {"buffers", required_argument, NULL, 'b'},
        {"vendor-copies", no_argument, NULL, 'v'}, {"slice", required_argument, NULL, 's'},
        {"no-sharing", no_argument, NULL, 'm'},    {"graph", no_argument, NULL, 'g'},
        {"help", no_argument, NULL, 'h'},          {NULL, 0, NULL, 0},
    };
    struct options options = {.size = 64, .steps = 100};

    opterr = 0;
    while (optind < argc) {
        const char *argument = argv[optind];
        const int letter = getopt_long(argc, argv, "+", known, NULL);
        if (letter == 'h')
            leave(NULL);
        if (!take_option(letter, optarg, &options))
            leave(argument);
    }
    return options;
}
