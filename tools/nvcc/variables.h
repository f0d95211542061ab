/* Makes __device__, __constant__ and __managed__ variables known to the runtime layer. */
#ifndef WEIR_NVCC_VARIABLES_H
#define WEIR_NVCC_VARIABLES_H

#include "splitter.h"

/* For the declaration that has the marker. */
void nv_split_variables(nv_splitter *s, size_t marker);

#endif
