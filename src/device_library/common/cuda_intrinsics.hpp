/* What CUDA has and HIP lacks, for the host and AMD. They are templates so that they yield to a
 * source, or a later ROCm, that has its own. */
#define __WEIR_EXTREME_OF(name, T, beats)                                                          \
    template <class = void> __WEIR_ANYWHERE inline T name(T a, T b)                                \
    {                                                                                              \
        return b beats a ? b : a;                                                                  \
    }
#define __WEIR_EXTREMES(prefix, T)                                                                 \
    __WEIR_EXTREME_OF(prefix##min, T, <) __WEIR_EXTREME_OF(prefix##max, T, >)

__WEIR_EXTREMES(u, unsigned)
__WEIR_EXTREMES(ll, long long)
__WEIR_EXTREMES(ull, unsigned long long)

/* Adds the products of x's parts and of y's bytes from bit `first` on. */
#define __WEIR_DOT(name, T, Part, Byte, first)                                                     \
    template <class = void> __WEIR_ANYWHERE inline T name(T x, T y, T sum)                         \
    {                                                                                              \
        for (unsigned i = 0; i < 32; i += 8 * sizeof(Part))                                        \
            sum = (T)((unsigned)sum + (Part)(x >> i) * (Byte)(y >> (first + i / sizeof(Part))));   \
        return sum;                                                                                \
    }
#define __WEIR_DOTS(T, sign)                                                                       \
    __WEIR_DOT(__dp4a, T, sign char, sign char, 0)                                                 \
    __WEIR_DOT(__dp2a_lo, T, sign short, sign char, 0)                                             \
    __WEIR_DOT(__dp2a_hi, T, sign short, sign char, 16)

__WEIR_DOTS(int, signed)
__WEIR_DOTS(unsigned, unsigned)

#define __WEIR_LOAD(name, value)                                                                   \
    template <class T> __WEIR_ANYWHERE inline T name(const T *address)                             \
    {                                                                                              \
        return value;                                                                              \
    }
#define __WEIR_STORE(name)                                                                         \
    template <class T> __WEIR_ANYWHERE inline void name(T *address, __weir::given<T> value)        \
    {                                                                                              \
        *address = value;                                                                          \
    }

__WEIR_LOAD(__ldg, *address)
__WEIR_LOAD(__ldca, *address)
__WEIR_LOAD(__ldcs, *address)
__WEIR_LOAD(__ldlu, *address)
/* These two pass a GPU's first cache, so programs poll with them. */
__WEIR_LOAD(__ldcg, __weir::load_afresh(address))
__WEIR_LOAD(__ldcv, __weir::load_afresh(address))
__WEIR_STORE(__stwb)
__WEIR_STORE(__stcg)
__WEIR_STORE(__stcs)
__WEIR_STORE(__stwt)

/* For what HIP has, with another result. Clang prefers an overload that has this attribute. On the
 * host they are templates, which cost little until they are used. */
#ifdef WEIR_ON_HOST
#define __WEIR_OVERRIDE(signature) template <class = void> inline signature
#else
#define __WEIR_OVERRIDE(signature)                                                                 \
    __WEIR_ANYWHERE inline signature __attribute__((__enable_if__(true, "")))
#endif

// clang-format off
__WEIR_OVERRIDE(int __hadd(int x, int y)) { return (int)(((long long)x + y) >> 1); }
__WEIR_OVERRIDE(int __rhadd(int x, int y)) { return (int)(((long long)x + y + 1) >> 1); }
__WEIR_OVERRIDE(unsigned __uhadd(unsigned x, unsigned y)) { return (unsigned)(((long long)x + y) >> 1); }
__WEIR_OVERRIDE(unsigned __urhadd(unsigned x, unsigned y)) { return (unsigned)(((long long)x + y + 1) >> 1); }
__WEIR_OVERRIDE(unsigned __sad(int x, int y, unsigned z)) { return x > y ? z + x - y : z + y - x; }
__WEIR_OVERRIDE(unsigned __umul24(unsigned x, unsigned y)) { return (x & 0xffffff) * (y & 0xffffff); }
__WEIR_OVERRIDE(float __saturatef(float x)) { return x > 0 ? (x < 1 ? x : 1.0F) : 0.0F; }
// clang-format on
