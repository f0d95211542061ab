/* HIP's operators on vectors, which CUDA lacks. One operand always needs a conversion, so a
 * source's own operator is the better match. */
namespace __weir
{
template <class V> struct vector_of {
};
template <class T, int N> struct vector_traits {
    typedef T element;
    typedef char (*length)[N];
};
// clang-format off
#define __WEIR_VECTOR_TRAITS(name, T)                                                              \
    template <> struct vector_of<name##1> : vector_traits<T, 1> {};                                \
    template <> struct vector_of<name##2> : vector_traits<T, 2> {};                                \
    template <> struct vector_of<name##3> : vector_traits<T, 3> {};                                \
    template <> struct vector_of<name##4> : vector_traits<T, 4> {};
__WEIR_VECTOR_TRAITS(char, signed char) __WEIR_VECTOR_TRAITS(uchar, unsigned char)
__WEIR_VECTOR_TRAITS(short, short) __WEIR_VECTOR_TRAITS(ushort, unsigned short)
__WEIR_VECTOR_TRAITS(int, int) __WEIR_VECTOR_TRAITS(uint, unsigned)
__WEIR_VECTOR_TRAITS(long, long) __WEIR_VECTOR_TRAITS(ulong, unsigned long)
__WEIR_VECTOR_TRAITS(longlong, long long) __WEIR_VECTOR_TRAITS(ulonglong, unsigned long long)
__WEIR_VECTOR_TRAITS(float, float) __WEIR_VECTOR_TRAITS(double, double)

#define __WEIR_ZIP(N, ...)                                                                         \
    template <class V, class F> __WEIR_ANYWHERE inline V zip(const V &a, const V &b, F f, char (*)[N]) \
    {                                                                                              \
        return V{__VA_ARGS__};                                                                     \
    }
__WEIR_ZIP(1, f(a.x, b.x))
__WEIR_ZIP(2, f(a.x, b.x), f(a.y, b.y))
__WEIR_ZIP(3, f(a.x, b.x), f(a.y, b.y), f(a.z, b.z))
__WEIR_ZIP(4, f(a.x, b.x), f(a.y, b.y), f(a.z, b.z), f(a.w, b.w))

template <class V, class F> __WEIR_ANYWHERE inline V zip(const V &a, const V &b, F f)
// clang-format on
{
    return zip(a, b, f, typename vector_of<V>::length());
}

template <class V> using element = typename vector_of<V>::element;

template <class V, class T = element<V>> struct scalar_operand {
    V value;

    __WEIR_ANYWHERE scalar_operand(T all) : value(zip(V(), V(), [=](T, T) { return all; }))
    {
    }
};

template <class V, class T = element<V>> struct operand {
    V value;

    __WEIR_ANYWHERE operand(const V &vector) : value(vector)
    {
    }
    __WEIR_ANYWHERE operand(T all) : value(scalar_operand<V>(all).value)
    {
    }
};
} // namespace __weir

#define __WEIR_VECTOR_OPERATOR(op)                                                                 \
    template <class V, class T = __weir::element<V>>                                               \
    __WEIR_ANYWHERE inline V operator op(const V &a, __weir::given<__weir::operand<V>> b)          \
    {                                                                                              \
        return __weir::zip(a, b.value, [](T x, T y) { return T(x op y); });                        \
    }                                                                                              \
    template <class V, class T = __weir::element<V>>                                               \
    __WEIR_ANYWHERE inline V operator op(__weir::given<__weir::scalar_operand<V>> a, const V &b)   \
    {                                                                                              \
        return __weir::zip(a.value, b, [](T x, T y) { return T(x op y); });                        \
    }                                                                                              \
    template <class V, class T = __weir::element<V>>                                               \
    __WEIR_ANYWHERE inline V &operator op##=(V &a, __weir::given<__weir::operand<V>> b)            \
    {                                                                                              \
        return a = __weir::zip(a, b.value, [](T x, T y) { return T(x op y); });                    \
    }
#define __WEIR_VECTOR_UNARY(op)                                                                    \
    template <class V, class T = __weir::element<V>>                                               \
    __WEIR_ANYWHERE inline V operator op(const V &a)                                               \
    {                                                                                              \
        return __weir::zip(a, a, [](T x, T) { return T(op x); });                                  \
    }

// clang-format off
__WEIR_VECTOR_OPERATOR(+) __WEIR_VECTOR_OPERATOR(-) __WEIR_VECTOR_OPERATOR(*)
__WEIR_VECTOR_OPERATOR(/) __WEIR_VECTOR_OPERATOR(%) __WEIR_VECTOR_OPERATOR(&)
__WEIR_VECTOR_OPERATOR(|) __WEIR_VECTOR_OPERATOR(^) __WEIR_VECTOR_OPERATOR(<<)
__WEIR_VECTOR_OPERATOR(>>) __WEIR_VECTOR_UNARY(-) __WEIR_VECTOR_UNARY(~)

template <class V, class T = __weir::element<V>>
__WEIR_ANYWHERE inline bool operator==(const V &a, __weir::given<__weir::operand<V>> b)
// clang-format on
{
    bool same = true;

    __weir::zip(a, b.value, [&](T x, T y) { return same &= x == y, x; });
    return same;
}

template <class V, class = __weir::element<V>>
__WEIR_ANYWHERE inline bool operator!=(const V &a, __weir::given<__weir::operand<V>> b)
{
    return !(a == b);
}
