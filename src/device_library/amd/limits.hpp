/* <limits>, for the arithmetic types. */
#pragma once
#include "type_traits.hpp"

// clang-format off
#define __WEIR_LIMIT(name, ...) static constexpr T name() noexcept { return __VA_ARGS__; }

namespace std
{
template <class T> struct numeric_limits {
    static constexpr bool is_specialized = false, is_integer = false, is_signed = false, has_infinity = false, has_quiet_NaN = false;
};
template <class T> struct numeric_limits<const T> : numeric_limits<T> {};
template <class T> struct numeric_limits<volatile T> : numeric_limits<T> {};
template <class T> struct numeric_limits<const volatile T> : numeric_limits<T> {};

template <class T> struct __integer_limits {
    static constexpr bool is_specialized = true, is_integer = true, is_exact = true, is_bounded = true, is_signed = T(-1) < T(0),
                          is_iec559 = false, has_infinity = false, has_quiet_NaN = false;
    static constexpr int radix = 2, digits = __is_same(T, bool) ? 1 : 8 * sizeof(T) - is_signed, digits10 = digits * 301 / 1000, max_digits10 = 0;
    __WEIR_LIMIT(max, T(~0ULL >> (64 - digits))) __WEIR_LIMIT(min, is_signed ? T(-max() - 1) : T(0)) __WEIR_LIMIT(lowest, min())
    __WEIR_LIMIT(epsilon, 0) __WEIR_LIMIT(infinity, 0) __WEIR_LIMIT(quiet_NaN, 0) __WEIR_LIMIT(denorm_min, 0)
};
#define __WEIR_INTEGER_LIMITS(Type) template <> struct numeric_limits<Type> : __integer_limits<Type> {};
#define __WEIR_BOTH_SIGNS(Type) __WEIR_INTEGER_LIMITS(signed Type) __WEIR_INTEGER_LIMITS(unsigned Type)
__WEIR_INTEGER_LIMITS(bool) __WEIR_INTEGER_LIMITS(char) __WEIR_BOTH_SIGNS(char) __WEIR_BOTH_SIGNS(short)
__WEIR_BOTH_SIGNS(int) __WEIR_BOTH_SIGNS(long) __WEIR_BOTH_SIGNS(long long)

#define __WEIR_FLOATING_LIMITS(Type, C)                                                            \
    template <> struct numeric_limits<Type> {                                                      \
        typedef Type T;                                                                            \
        static constexpr bool is_specialized = true, is_integer = false, is_exact = false, is_bounded = true, \
            is_signed = true, is_iec559 = true, has_infinity = true, has_quiet_NaN = true;         \
        static constexpr int radix = 2, digits = __##C##_MANT_DIG__, digits10 = __##C##_DIG__,     \
            max_digits10 = __##C##_DECIMAL_DIG__, min_exponent = __##C##_MIN_EXP__,                \
            max_exponent = __##C##_MAX_EXP__, min_exponent10 = __##C##_MIN_10_EXP__,               \
            max_exponent10 = __##C##_MAX_10_EXP__;                                                 \
        __WEIR_LIMIT(max, __##C##_MAX__) __WEIR_LIMIT(min, __##C##_MIN__) __WEIR_LIMIT(lowest, -max()) \
        __WEIR_LIMIT(epsilon, __##C##_EPSILON__) __WEIR_LIMIT(denorm_min, __##C##_DENORM_MIN__)    \
        __WEIR_LIMIT(infinity, __builtin_huge_valf()) __WEIR_LIMIT(quiet_NaN, __builtin_nanf("")) \
    };
__WEIR_FLOATING_LIMITS(float, FLT) __WEIR_FLOATING_LIMITS(double, DBL)
} // namespace std
// clang-format on
