/* WEIR_LAUNCH(kernel, grid, block, shared_bytes, stream, ...) is weir_launch_checked on 1 to 32
 * arguments: variables in C, and any expressions in C++. Each is evaluated once. In C, put a
 * compound literal such as ((weir_dim3){4, 1, 1}) in parentheses. */
#ifndef WEIR_LAUNCH_H
#define WEIR_LAUNCH_H

#include "kernel.h"

#ifdef __cplusplus
extern "C++" {
namespace weir_detail
{
template <class... Argument>
inline weir_status launch(weir_kernel kernel, weir_dim3 grid, weir_dim3 block, size_t shared_bytes,
                          weir_stream stream, Argument... arguments)
{
    void *const args[] = {&reinterpret_cast<char &>(arguments)...};
    const size_t sizes[] = {sizeof(Argument)...};

    return weir_launch_checked(kernel, grid, block, shared_bytes, args, sizes, sizeof...(Argument),
                               stream);
}
} // namespace weir_detail
}

#define WEIR_LAUNCH(...) weir_detail::launch(__VA_ARGS__)
#else
/* Both lists are padded to 32 with empty strings. With more arguments the count is no number. */
/* clang-format off */
#define WEIR_LAUNCH(kernel, grid, block, shared_bytes, stream, ...)                                \
    weir_launch_checked(kernel, grid, block, shared_bytes,                                         \
        (void *const[]){WEIR_LAUNCH_EACH_(WEIR_LAUNCH_ADDRESS_, __VA_ARGS__)},                     \
        (const size_t[]){WEIR_LAUNCH_EACH_(sizeof, __VA_ARGS__)},                                  \
        WEIR_LAUNCH_33RD_(__VA_ARGS__, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, \
                          17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0),           \
        stream)
#define WEIR_LAUNCH_ADDRESS_(variable) ((void *)(uintptr_t)&(variable))
#define WEIR_LAUNCH_EACH_(f, ...)                                                                  \
    WEIR_LAUNCH_32_(f, __VA_ARGS__, "", "", "", "", "", "", "", "", "", "", "", "", "", "", "",    \
                    "", "", "", "", "", "", "", "", "", "", "", "", "", "", "", "", "")
#define WEIR_LAUNCH_32_(F, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, \
                        y, z, U, V, W, X, Y, Z, ...)                                               \
    F(a), F(b), F(c), F(d), F(e), F(f), F(g), F(h), F(i), F(j), F(k), F(l), F(m), F(n), F(o),      \
    F(p), F(q), F(r), F(s), F(t), F(u), F(v), F(w), F(x), F(y), F(z), F(U), F(V), F(W), F(X),      \
    F(Y), F(Z)
#define WEIR_LAUNCH_33RD_(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x,  \
                          y, z, U, V, W, X, Y, Z, count, ...)                                      \
    count##ULL
/* clang-format on */
#endif

#endif
