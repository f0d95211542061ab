/* Atomics. They are templates, so that a source's own
 * overload, such as the usual atomicAdd for double, takes precedence. */

namespace __weir
{
template <class T> inline T add(T *address, T value)
{
    return __atomic_fetch_add(address, value, __ATOMIC_ACQ_REL);
}

inline float add(float *address, float value)
{
    return update(address, [=](float old) { return old + value; });
}

inline double add(double *address, double value)
{
    return update(address, [=](double old) { return old + value; });
}

template <class T> inline T compare_swap(T *address, T expected, T value)
{
    __atomic_compare_exchange(address, &expected, &value, false, __ATOMIC_ACQ_REL,
                              __ATOMIC_ACQUIRE);
    return expected;
}

template <class T> inline T load_afresh(const T *address)
{
    __threadfence_block();
    return *address;
}
} // namespace __weir

#define __WEIR_ATOMIC(name, result)                                                                \
    template <class T> inline T name(T *address, __weir::given<T> value)                           \
    {                                                                                              \
        return result;                                                                             \
    }
#define __WEIR_UPDATE(name, changed)                                                               \
    __WEIR_ATOMIC(name, __weir::update(address, [=](T old) { return (void)old, (changed); }))
#define __WEIR_ATOMICS(scope)                                                                      \
    __WEIR_ATOMIC(atomicAdd##scope, __weir::add(address, value))                                   \
    __WEIR_ATOMIC(atomicSub##scope, __weir::add(address, (T)(T() - value)))                        \
    __WEIR_ATOMIC(atomicAnd##scope, __atomic_fetch_and(address, value, __ATOMIC_ACQ_REL))          \
    __WEIR_ATOMIC(atomicOr##scope, __atomic_fetch_or(address, value, __ATOMIC_ACQ_REL))            \
    __WEIR_ATOMIC(atomicXor##scope, __atomic_fetch_xor(address, value, __ATOMIC_ACQ_REL))          \
    __WEIR_UPDATE(atomicExch##scope, value)                                                        \
    __WEIR_UPDATE(atomicMin##scope, value < old ? value : old)                                     \
    __WEIR_UPDATE(atomicMax##scope, value > old ? value : old)                                     \
    __WEIR_UPDATE(atomicInc##scope, old >= value ? 0 : old + 1)                                    \
    __WEIR_UPDATE(atomicDec##scope, old == 0 || old > value ? value : old - 1)                     \
    template <class T>                                                                             \
    inline T atomicCAS##scope(T *address, __weir::given<T> expected, __weir::given<T> value)       \
    {                                                                                              \
        return __weir::compare_swap(address, expected, value);                                     \
    }

__WEIR_ATOMICS()
__WEIR_ATOMICS(_block)
__WEIR_ATOMICS(_system)
__WEIR_ATOMIC(unsafeAtomicAdd, __weir::add(address, value))
__WEIR_ATOMIC(safeAtomicAdd, __weir::add(address, value))
