#ifndef WEIR_HIP_COMPLEX_H
#define WEIR_HIP_COMPLEX_H

#pragma GCC system_header

#include <weir/types.h>

#define WEIR_NAME(name) hip##name
#define WEIR_MAKE(name) make_hip##name
#include "../weir_runtime/complex.h"

#endif
