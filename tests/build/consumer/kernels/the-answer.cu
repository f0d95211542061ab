#include "units.h"

extern "C" __global__ void answer(int *result)
{
    *result = 100 * HUNDREDS + 10 * TENS + UNITS;
}
