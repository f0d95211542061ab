/* The command line. */
#ifndef HEAT3D_OPTIONS_H
#define HEAT3D_OPTIONS_H

#include <stdbool.h>

enum buffers { BUFFERS_AUTO, BUFFERS_PINNED, BUFFERS_DEVICE };

struct options {
    int size; /* cells along each edge of the whole cube */
    int steps;
    int ranks[3]; /* along x, y and z; 0 lets MPI choose */
    enum buffers buffers;
    bool graph;
    bool no_sharing;
    bool vendor_copies;
    const char *slice_path;
};

/* Collective. Ends the program after --help or a mistake, with only rank 0 speaking. */
struct options options_parse(int argc, char **argv);

#endif
