/* What <cmath>, <cstddef>, <cstdint>, <cstdio> and <cstring> put in std. It comes last, since a
 * using-declaration takes only the overloads that it follows. */
#define __WEIR_USING(name)                                                                         \
    using ::name;                                                                                  \
    using ::name##f;
namespace std
{
// clang-format off
__WEIR_EACH_UNARY(__WEIR_USING) __WEIR_EACH_BINARY(__WEIR_USING)
using ::abs; using ::fma; using ::frexp; using ::ldexp; using ::modf; using ::remquo; using ::ilogb;
using ::scalbn; using ::scalbln; using ::lrint; using ::lround; using ::llrint; using ::llround;
using ::isfinite; using ::isinf; using ::isnan; using ::signbit;
using ::memcpy; using ::memset; using ::printf;
using ::size_t; using ::ptrdiff_t; using ::intptr_t; using ::uintptr_t;
using ::int8_t; using ::int16_t; using ::int32_t; using ::int64_t; using ::intmax_t;
using ::uint8_t; using ::uint16_t; using ::uint32_t; using ::uint64_t; using ::uintmax_t;
// clang-format on
} // namespace std
