/* How libweir calls a kernel. The rewriter names a `describe` after each one. */
enum { __weir_kernel_flags }; /* the rewriter gives it its value */

namespace __weir
{
template <unsigned... I> struct indices {
};
template <unsigned N, unsigned... I> struct count_to : count_to<N - 1, N - 1, I...> {
};
template <unsigned... I> struct count_to<0, I...> {
    typedef indices<I...> type;
};

template <class... Rest> constexpr unsigned first(unsigned value, Rest...)
{
    return value;
}

/* Drops the noexcept that a kernel's type may have. */
template <class Result, class... P> auto plain(Result (*)(P...)) -> Result (*)(P...);

template <class P, class From> constexpr bool is_made_by_code()
{
    return __is_constructible(P, From) && !__is_trivially_constructible(P, From);
}

/* Whether C++ passes it as bytes. It passes any other by address, and has the caller make and
 * destroy the copy. */
template <class P> constexpr bool travels_as_bytes()
{
    return (__is_constructible(P, const P &) || __is_constructible(P, P &&)) &&
           (__is_trivially_copyable(P) ||
            (!is_made_by_code<P, const P &>() && !is_made_by_code<P, P &&>()));
}

/* A GPU copies an argument's bytes, and runs neither its constructor nor its destructor. */
template <class P, bool = travels_as_bytes<P>(), bool = __is_constructible(P, const P &)>
struct argument {
    struct alignas(P) stored {
        char bytes[sizeof(P)];
    };
    typedef stored given, &&parameter;
};
template <class P> struct argument<P, true, true> {
    typedef P stored, parameter;
    typedef const P &given;
};
template <class P> struct argument<P, true, false> {
    typedef P stored, parameter, &&given;
};

template <class Declared, class Called> struct callable {
    __WEIR_UNOBSERVED static Called *from(Declared *kernel)
    {
        __asm__("" : "+r"(kernel)); /* the compiler must not see that the types differ */
        return (Called *)kernel;
    }
};
template <class Declared> struct callable<Declared, Declared> {
    __WEIR_UNOBSERVED static constexpr Declared *from(Declared *kernel)
    {
        return kernel;
    }
};

template <class Function, Function *Kernel, unsigned Bound> struct describe;
template <class... P, void (*Kernel)(P...), unsigned Bound>
struct describe<void(P...), Kernel, Bound> {
    /* wr_abi_kernel, with the true type of the address so that it is a constant. */
    struct entry {
        void (*address)(P...);
        void (*invoke)(void *const *args);
        const wr_abi_parameter *parameters;
        unsigned parameter_count, launch_bound;
        void (*run_block)(void *const *args, const int *stop);
        unsigned flags;
    };
    static_assert(sizeof(entry) == sizeof(wr_abi_kernel), "entry must follow wr_abi_kernel");
    typedef typename count_to<sizeof...(P)>::type all;

    __WEIR_UNOBSERVED static void call(typename argument<P>::stored &...values)
    {
        callable<void(P...), void(typename argument<P>::parameter...)>::from(Kernel)(
            static_cast<typename argument<P>::given>(values)...);
    }
    template <unsigned... I>
    __WEIR_UNOBSERVED static void call_with(void *const *args, indices<I...>)
    {
        (void)args;
        call(*(typename argument<P>::stored *)args[I]...);
    }
    __WEIR_UNOBSERVED static void invoke(void *const *args)
    {
        call_with(args, all());
    }
#ifdef __WEIR_OBSERVED
    static constexpr decltype(entry::run_block) run_block = nullptr;
#else
    /* The values are copies, which the kernel's stores cannot change. */
    static void loop(const int *stop, typename argument<P>::stored... values)
    {
        const uint3 size = blockDim;

        for (unsigned z = 0; z < size.z; z++) {
            threadIdx.z = z;
            for (unsigned y = 0; y < size.y; y++) {
                threadIdx.y = y;
                for (unsigned x = 0; x < size.x; x++) {
                    threadIdx.x = x;
                    call(values...);
                    if (__builtin_expect(*stop, 0))
                        return;
                }
            }
        }
    }
    template <unsigned... I>
    static void loop_with(void *const *args, const int *stop, indices<I...>)
    {
        (void)args;
        loop(stop,
             static_cast<typename argument<P>::given>(*(typename argument<P>::stored *)args[I])...);
    }
    static void run_block(void *const *args, const int *stop)
    {
        loop_with(args, stop, all());
    }
#endif
    static const wr_abi_parameter parameters[sizeof...(P) + 1];
    static const entry value;
};
template <class... P, void (*Kernel)(P...), unsigned Bound>
const wr_abi_parameter describe<void(P...), Kernel, Bound>::parameters[sizeof...(P) + 1] = {
    {sizeof(P), alignof(P)}..., {sizeof(entry), 0}};
template <class... P, void (*Kernel)(P...), unsigned Bound>
const typename describe<void(P...), Kernel, Bound>::entry
    describe<void(P...), Kernel, Bound>::value = {
        Kernel, invoke, parameters, sizeof...(P), Bound, run_block, __weir_kernel_flags};
} // namespace __weir
