#include "weir_runtime/ranges.h"
