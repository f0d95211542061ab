#ifndef WEIR_CUCOMPLEX_H
#define WEIR_CUCOMPLEX_H

#pragma GCC system_header

#include <weir/types.h>

#define WEIR_NAME(name) cu##name
#define WEIR_MAKE(name) make_cu##name
#include "weir_runtime/complex.h"

#endif
