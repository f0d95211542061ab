/* The CUDA runtime, as weir's runtime layer has it: see weir-nvcc(1). */
#ifndef WEIR_CUDA_RUNTIME_H
#define WEIR_CUDA_RUNTIME_H

#pragma GCC system_header

/* Programs test these to learn what has been declared. */
#define __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_API_H__
#define __DRIVER_TYPES_H__
#define CUDART_VERSION WEIR_RUNTIME_VERSION
#define CUDARTAPI
#define CUDART_CB

#define WEIR_NAME(name) cuda##name
#define WEIR_MAKE(name) make_cuda##name
#define WEIR_CUDA WEIR_DECLARE
#define WEIR_HIP(...)
#include "weir_runtime/declare.h"

#endif
