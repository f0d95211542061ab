/* Instrumented code leaves its atomic operations to these. They race with nothing, since they are
 * how the host may share memory with running work. Each is as strong as any order that is asked
 * for. */
#ifndef WR_INSTRUMENT_ATOMICS_H
#define WR_INSTRUMENT_ATOMICS_H

#include <weir.h>

#include <stdbool.h>
#include <stdint.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is one */
#define WR_ATOMIC_UPDATE(bits, type, name, builtin)                                                \
    type __tsan_atomic##bits##_##name(type *ptr, type value)                                       \
    {                                                                                              \
        weir_check_host_touch(ptr, 0, WEIR_READ | WEIR_WRITE, NULL);                               \
        return __atomic_##builtin(ptr, value, __ATOMIC_SEQ_CST);                                   \
    }

#define WR_ATOMIC_COMPARE(bits, type, strength)                                                    \
    int __tsan_atomic##bits##_compare_exchange_##strength(type *ptr, type *expected, type value)   \
    {                                                                                              \
        weir_check_host_touch(ptr, 0, WEIR_READ | WEIR_WRITE, NULL);                               \
        return __atomic_compare_exchange_n(ptr, expected, value, false, __ATOMIC_SEQ_CST,          \
                                           __ATOMIC_SEQ_CST);                                      \
    }

#define WR_ATOMICS(bits, type)                                                                     \
    WR_ATOMIC_UPDATE(bits, type, exchange, exchange_n)                                             \
    WR_ATOMIC_UPDATE(bits, type, fetch_add, fetch_add)                                             \
    WR_ATOMIC_UPDATE(bits, type, fetch_sub, fetch_sub)                                             \
    WR_ATOMIC_UPDATE(bits, type, fetch_and, fetch_and)                                             \
    WR_ATOMIC_UPDATE(bits, type, fetch_or, fetch_or)                                               \
    WR_ATOMIC_UPDATE(bits, type, fetch_xor, fetch_xor)                                             \
    WR_ATOMIC_UPDATE(bits, type, fetch_nand, fetch_nand)                                           \
    WR_ATOMIC_COMPARE(bits, type, strong)                                                          \
    WR_ATOMIC_COMPARE(bits, type, weak)                                                            \
    type __tsan_atomic##bits##_compare_exchange_val(type *ptr, type expected, type value)          \
    {                                                                                              \
        (void)__tsan_atomic##bits##_compare_exchange_strong(ptr, &expected, value);                \
        return expected;                                                                           \
    }                                                                                              \
    type __tsan_atomic##bits##_load(type *ptr)                                                     \
    {                                                                                              \
        weir_check_host_touch(ptr, 0, WEIR_READ, NULL);                                            \
        return __atomic_load_n(ptr, __ATOMIC_SEQ_CST);                                             \
    }                                                                                              \
    void __tsan_atomic##bits##_store(type *ptr, type value)                                        \
    {                                                                                              \
        weir_check_host_touch(ptr, 0, WEIR_WRITE, NULL);                                           \
        __atomic_store_n(ptr, value, __ATOMIC_SEQ_CST);                                            \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
