/* Apart from the others, so that only a program that uses them needs libatomic. */
#include "instrument/atomics.h"

#ifdef __clang__
#pragma clang diagnostic ignored "-Watomic-alignment"
#endif

#ifdef __SIZEOF_INT128__
WR_ATOMICS(128, __uint128_t)
#endif
