/* The part of <utility> and <initializer_list> that kernels use. */
#pragma once
#include "type_traits.hpp"

// clang-format off
namespace std
{
template <class T> constexpr remove_reference_t<T> &&move(T &&x) noexcept { return static_cast<remove_reference_t<T> &&>(x); }
template <class T> constexpr T &&forward(remove_reference_t<T> &x) noexcept { return static_cast<T &&>(x); }
template <class T> constexpr T &&forward(remove_reference_t<T> &&x) noexcept { return static_cast<T &&>(x); }
template <class T, class U = T> __WEIR_ANYWHERE inline T exchange(T &x, U &&next)
{
    T old = std::move(x);
    x = std::forward<U>(next);
    return old;
}
template <class T> __WEIR_ANYWHERE inline void swap(T &a, T &b) { b = std::exchange(a, std::move(b)); }

template <class A, class B> struct pair {
    typedef A first_type;
    typedef B second_type;
    A first;
    B second;

    constexpr pair() : first(), second() {}
    constexpr pair(const A &a, const B &b) : first(a), second(b) {}
    template <class C, class D> constexpr pair(const pair<C, D> &other) : first(other.first), second(other.second) {}
    friend constexpr bool operator==(const pair &a, const pair &b) { return a.first == b.first && a.second == b.second; }
    friend constexpr bool operator!=(const pair &a, const pair &b) { return !(a == b); }
    friend constexpr bool operator<(const pair &a, const pair &b) { return a.first < b.first || (!(b.first < a.first) && a.second < b.second); }
    friend constexpr bool operator>(const pair &a, const pair &b) { return b < a; }
};
template <class A, class B> constexpr pair<A, B> make_pair(A a, B b) { return {a, b}; }

template <class T, T... I> struct integer_sequence {
    typedef T value_type;
    static constexpr size_t size() { return sizeof...(I); }
};
template <size_t... I> using index_sequence = integer_sequence<size_t, I...>;
template <class T, T N> using make_integer_sequence = __make_integer_seq<integer_sequence, T, N>;
template <size_t N> using make_index_sequence = make_integer_sequence<size_t, N>;
template <class... T> using index_sequence_for = make_index_sequence<sizeof...(T)>;

/* The compiler fills in the two members. */
template <class T> class initializer_list
{
    const T *items = nullptr;
    size_t count = 0;

  public:
    typedef T value_type;
    constexpr const T *begin() const { return items; }
    constexpr const T *end() const { return items + count; }
    constexpr size_t size() const { return count; }
};
} // namespace std
// clang-format on
