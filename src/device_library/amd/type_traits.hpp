/* The part of <type_traits> that kernels use. hipRTC has none of the C++ library. */
#pragma once

// clang-format off
/* Up to ROCm 6 it has a few traits for its own use. These do not see through const. */
#if HIP_VERSION_MAJOR < 7
#define is_arithmetic __weir_is_arithmetic
#define is_convertible __weir_is_convertible
#define is_floating_point __weir_is_floating_point
#define is_integral __weir_is_integral
#define is_scalar __weir_is_scalar
#define is_signed __weir_is_signed
#endif

namespace std
{
#if HIP_VERSION_MAJOR >= 7
template <class T, T Value> struct integral_constant {
    static constexpr T value = Value;
    typedef T value_type;
    typedef integral_constant type;
    constexpr operator T() const { return Value; }
    constexpr T operator()() const { return Value; }
};
template <bool Value> using bool_constant = integral_constant<bool, Value>;
typedef bool_constant<true> true_type;
typedef bool_constant<false> false_type;
template <bool Condition, class T = void> struct enable_if : __weir::when<Condition, T> {};
template <class A, class B> struct is_same : bool_constant<__is_same(A, B)> {};
#endif
typedef decltype(nullptr) nullptr_t;
template <class...> using void_t = void;
template <bool Condition, class T = void> using enable_if_t = typename enable_if<Condition, T>::type;
template <class A, class B> constexpr bool is_same_v = __is_same(A, B);
template <class T> __WEIR_ANYWHERE T &&declval() noexcept;

#define __WEIR_TRAIT_1(name, holds)                                                                \
    template <class T> struct is_##name : bool_constant<holds> {};                                 \
    template <class T> constexpr bool is_##name##_v = holds;
#define __WEIR_TRAIT_2(name, holds)                                                                \
    template <class A, class B> struct is_##name : bool_constant<holds> {};                        \
    template <class A, class B> constexpr bool is_##name##_v = holds;
#define __WEIR_BUILT_IN(name) __WEIR_TRAIT_1(name, __is_##name(T))
__WEIR_BUILT_IN(arithmetic) __WEIR_BUILT_IN(array) __WEIR_BUILT_IN(class) __WEIR_BUILT_IN(const)
__WEIR_BUILT_IN(empty) __WEIR_BUILT_IN(enum) __WEIR_BUILT_IN(floating_point) __WEIR_BUILT_IN(function)
__WEIR_BUILT_IN(fundamental) __WEIR_BUILT_IN(integral) __WEIR_BUILT_IN(lvalue_reference)
__WEIR_BUILT_IN(pod) __WEIR_BUILT_IN(pointer) __WEIR_BUILT_IN(reference) __WEIR_BUILT_IN(rvalue_reference)
__WEIR_BUILT_IN(scalar) __WEIR_BUILT_IN(standard_layout) __WEIR_BUILT_IN(trivial)
__WEIR_BUILT_IN(trivially_copyable) __WEIR_BUILT_IN(union) __WEIR_BUILT_IN(void) __WEIR_BUILT_IN(volatile)
__WEIR_TRAIT_1(signed, __is_arithmetic(T) && __is_signed(T))
__WEIR_TRAIT_1(unsigned, __is_arithmetic(T) && __is_unsigned(T))
__WEIR_TRAIT_2(base_of, __is_base_of(A, B))
__WEIR_TRAIT_2(convertible, __is_convertible_to(A, B))
__WEIR_TRAIT_2(assignable, __is_assignable(A, B))
template <class T, class... From> struct is_constructible : bool_constant<__is_constructible(T, From...)> {};
template <class T, class... From> constexpr bool is_constructible_v = __is_constructible(T, From...);

template <bool Condition, class A, class B> struct conditional { typedef A type; };
template <class A, class B> struct conditional<false, A, B> { typedef B type; };
template <bool Condition, class A, class B> using conditional_t = typename conditional<Condition, A, B>::type;

#define __WEIR_CHANGE_OF(name, ...)                                                                \
    template <class T> struct name { typedef __VA_ARGS__ type; };                                  \
    template <class T> using name##_t = typename name<T>::type;
#define __WEIR_STRIPS(name, ...) template <class T> struct name<__VA_ARGS__> { typedef T type; };
__WEIR_CHANGE_OF(add_const, const T)
__WEIR_CHANGE_OF(add_lvalue_reference, T &)
__WEIR_CHANGE_OF(underlying_type, __underlying_type(T))
__WEIR_CHANGE_OF(remove_const, T) __WEIR_STRIPS(remove_const, const T)
__WEIR_CHANGE_OF(remove_volatile, T) __WEIR_STRIPS(remove_volatile, volatile T)
__WEIR_CHANGE_OF(remove_cv, remove_const_t<remove_volatile_t<T>>)
__WEIR_CHANGE_OF(remove_reference, T) __WEIR_STRIPS(remove_reference, T &) __WEIR_STRIPS(remove_reference, T &&)
__WEIR_CHANGE_OF(remove_cvref, remove_cv_t<remove_reference_t<T>>)
__WEIR_CHANGE_OF(remove_pointer, T) __WEIR_STRIPS(remove_pointer, T *) __WEIR_STRIPS(remove_pointer, T *const)
__WEIR_CHANGE_OF(remove_extent, T) __WEIR_STRIPS(remove_extent, T[])
template <class T, size_t N> struct remove_extent<T[N]> { typedef T type; };
__WEIR_CHANGE_OF(add_pointer, remove_reference_t<T> *)
__WEIR_CHANGE_OF(decay, conditional_t<__is_array(remove_reference_t<T>) || __is_function(remove_reference_t<T>),
                                      remove_extent_t<remove_reference_t<T>> *, remove_cvref_t<T>>)

#define __WEIR_OF_WIDTH(sign)                                                                      \
    conditional_t<sizeof(T) == 1, sign char, conditional_t<sizeof(T) == 2, sign short,             \
    conditional_t<sizeof(T) == 4, sign int,                                                        \
    conditional_t<__is_same(T, long long) || __is_same(T, unsigned long long), sign long long, sign long>>>>
__WEIR_CHANGE_OF(make_signed, __WEIR_OF_WIDTH(signed))
__WEIR_CHANGE_OF(make_unsigned, __WEIR_OF_WIDTH(unsigned))
template <class T> struct make_signed<const T> : add_const<make_signed_t<T>> {};
template <class T> struct make_unsigned<const T> : add_const<make_unsigned_t<T>> {};

template <class T, class... Rest> struct common_type : decay<T> {};
template <class A, class B, class... Rest> struct common_type<A, B, Rest...>
    : common_type<decltype(true ? declval<A>() : declval<B>()), Rest...> {};
template <class... T> using common_type_t = typename common_type<T...>::type;
} // namespace std
// clang-format on
