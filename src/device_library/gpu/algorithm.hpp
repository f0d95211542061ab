/* The part of <algorithm> that kernels use. Neither run-time compiler has any of it. */
#pragma once
#include <utility>

#if __cplusplus >= 201402L
#define __WEIR_ALGORITHM __device__ constexpr
#else
#define __WEIR_ALGORITHM __device__ inline
#endif

// clang-format off
namespace __weir
{
struct by_less {
    template <class A, class B> __device__ constexpr bool operator()(const A &a, const B &b) const { return a < b; }
};
} // namespace __weir

namespace std
{
template <class T, class Less = __weir::by_less> __device__ constexpr const T &min(const T &a, const T &b, Less less = Less()) { return less(b, a) ? b : a; }
template <class T, class Less = __weir::by_less> __device__ constexpr const T &max(const T &a, const T &b, Less less = Less()) { return less(a, b) ? b : a; }
template <class T> __device__ constexpr const T &clamp(const T &x, const T &low, const T &high) { return x < low ? low : high < x ? high : x; }

template <class At, class Less = __weir::by_less> __WEIR_ALGORITHM At min_element(At at, At end, Less less = Less())
{
    At best = at;
    for (; at != end; ++at)
        best = less(*at, *best) ? at : best;
    return best;
}
template <class At, class Less = __weir::by_less> __WEIR_ALGORITHM At max_element(At at, At end, Less less = Less())
{
    At best = at;
    for (; at != end; ++at)
        best = less(*best, *at) ? at : best;
    return best;
}
template <class T> __WEIR_ALGORITHM T min(initializer_list<T> all) { return *std::min_element(all.begin(), all.end()); }
template <class T> __WEIR_ALGORITHM T max(initializer_list<T> all) { return *std::max_element(all.begin(), all.end()); }

template <class At, class Holds> __WEIR_ALGORITHM At partition_point(At at, At end, Holds holds)
{
    while (at != end) {
        At middle = at + (end - at) / 2;
        if (holds(*middle))
            at = middle + 1;
        else
            end = middle;
    }
    return at;
}
template <class At, class T, class Less = __weir::by_less> __device__ inline At lower_bound(At at, At end, const T &x, Less less = Less())
{
    return std::partition_point(at, end, [&](decltype(*at) item) { return less(item, x); });
}
template <class At, class T, class Less = __weir::by_less> __device__ inline At upper_bound(At at, At end, const T &x, Less less = Less())
{
    return std::partition_point(at, end, [&](decltype(*at) item) { return !less(x, item); });
}
template <class At, class T> __WEIR_ALGORITHM At find(At at, At end, const T &x)
{
    while (at != end && !(*at == x))
        ++at;
    return at;
}

template <class From, class To> __WEIR_ALGORITHM To copy(From at, From end, To to)
{
    for (; at != end; ++at, ++to)
        *to = *at;
    return to;
}
template <class From, class N, class To> __WEIR_ALGORITHM To copy_n(From at, N count, To to) { return count > 0 ? std::copy(at, at + count, to) : to; }
template <class At, class T> __WEIR_ALGORITHM At fill_n(At at, long long count, const T &x)
{
    for (; count > 0; count--, ++at)
        *at = x;
    return at;
}
template <class At, class T> __WEIR_ALGORITHM void fill(At at, At end, const T &x) { std::fill_n(at, end - at, x); }
template <class At> __WEIR_ALGORITHM void reverse(At at, At end)
{
    for (; at != end && at != --end; ++at)
        swap(*at, *end);
}
} // namespace std
// clang-format on
