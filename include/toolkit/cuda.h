/* Programs include this for the runtime. The driver's interface is absent. */
#include "cuda_runtime.h"

#define CUDA_VERSION WEIR_RUNTIME_VERSION
