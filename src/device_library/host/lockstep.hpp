/* What weir adds to functions in which it matters where a warp's lanes are: see
 * toolchain/host/lockstep.h. */
extern "C" {
__WEIR_HIDDEN extern __thread wr_abi_scope *__weir_scope;
}

namespace __weir
{
/* A position is a statement's, and then how many of its calls have returned. */
enum { call_bits = 6, last_call = (1 << call_bits) - 1 };

/* By itself, one side of a conditional expression. */
struct scope {
    wr_abi_scope own;

    __WEIR_UNOBSERVED explicit scope(unsigned statement = 0)
        : own{__weir_scope, statement << call_bits, 0}
    {
        __weir_scope = &own;
    }
    __WEIR_UNOBSERVED ~scope()
    {
        __weir_scope = own.outer;
    }
    __WEIR_UNOBSERVED void at(unsigned statement)
    {
        own.position = statement << call_bits;
    }
};

struct function_scope : scope {
    __WEIR_UNOBSERVED ~function_scope()
    {
        if (own.outer != nullptr && (own.outer->position & last_call) != last_call)
            own.outer->position++;
    }
};

/* Waits for the lanes that are behind this one. */
inline void step()
{
    call(0).offer(WR_ABI_ACTIVE, 0);
}

/* The same, between the loads of an assignment and its store. */
template <class T, class = typename when<!__is_class(T) && !__is_union(T)>::type>
inline T step(T value)
{
    step();
    return value;
}

template <class T, class Plain = typename pointee<decltype(&declared<T &>())>::type,
          class = typename when<__is_class(Plain) || __is_union(Plain)>::type>
inline T &&step(T &&value)
{
    step();
    return static_cast<T &&>(value);
}

/* One run of a loop's body. The loop's test and increment come after all of that. */
template <bool Polls, bool Steps> struct round {
    scope &loop;

    __WEIR_UNOBSERVED explicit round(scope &given) : loop(given)
    {
        loop.own.position = 0;
        if (++loop.own.round % 64 == 0 && Polls)
            __weir_pause();
    }
    __WEIR_UNOBSERVED ~round()
    {
        loop.own.position = ~0u << call_bits;
        if (Steps)
            step();
    }
};
} // namespace __weir
