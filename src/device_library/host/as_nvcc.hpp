/* For source that does not compile as it stands: what nvcc gives it unasked. */
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define __NVCC__ 1
