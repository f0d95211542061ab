#include "instrument/atomics.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): compilers chose them */
WR_ATOMICS(8, uint8_t)
WR_ATOMICS(16, uint16_t)
WR_ATOMICS(32, uint32_t)
WR_ATOMICS(64, uint64_t)

void __tsan_atomic_thread_fence(void)
{
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

/* The call itself is one. */
void __tsan_atomic_signal_fence(void)
{
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
