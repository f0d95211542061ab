/* What every source for the host starts with. Each header uses those before it. */
// clang-format off
#include "../../weir/types.h"
#include "abi.h"
#include "../common/language.hpp"
#include "language.hpp"
#include "vectors.hpp"
#include "kernel.hpp"
#include "sync.hpp"
#include "lockstep.hpp"
#include "atomics.hpp"
#include "maths.hpp"
#include "extras.hpp"
#include "../common/cuda_intrinsics.hpp"
#include "../common/rounding.hpp"
#include "../common/vector_operators.hpp"
#include "intrinsics.hpp"
#include "../common/std.hpp"
enum { __weir_prelude_ends };
