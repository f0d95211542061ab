#!/bin/bash
# Each public header compiles alone, as C99 and as C++, and the Fortran module and the man pages
# cover every function. The list of functions comes from the compiler, not from the generators.
set -euo pipefail

include=$WEIR_SRCDIR/include
read -ra cc <<<"$CC"
read -ra cxx <<<"$CXX"
strict=(-fsyntax-only -pedantic-errors -Wall -Wextra -Werror)

for header in "$include"/weir.h "$include"/weir/*.h; do
    [[ $header == */vendor.h ]] && continue
    "${cc[@]}" -x c -std=c99 "${strict[@]}" "$header"
    if command -v "${cxx[0]}" >/dev/null; then
        "${cxx[@]}" -x c++ -std=c++11 "${strict[@]}" "$header"
    fi
done

# WEIR_LAUNCH takes 32 arguments and not 33, and the vectors have the kernels' layouts.
launch() {
    echo "#include <weir.h>
#include <weir/types.h>
typedef char laid_out[__alignof__(double4) == 16 && __alignof__(uchar2) == 2 && sizeof(float3) == 12 ? 1 : -1];
int f(weir_kernel k, weir_dim3 d, const float4 x);
int f(weir_kernel k, weir_dim3 d, const float4 x) { return WEIR_LAUNCH(k, d, d, 0, NULL, $1); }"
}
many=x$(printf ', x%.0s' {2..32})
"${cc[@]}" -x c -std=c99 "${strict[@]}" -I"$include" - <<<"$(launch "$many")"
"${cc[@]}" -x c -std=c99 -fsyntax-only -I"$include" - <<<"$(launch "$many, x")" 2>/dev/null && exit 1
if command -v "${cxx[0]}" >/dev/null; then
    "${cxx[@]}" -x c++ -std=c++11 "${strict[@]}" -I"$include" - <<<"$(launch 'x.y + 1, make_int2(1, 2)')"
fi

functions=$("${cc[@]}" -E -P "$include/weir.h" | grep -oE 'weir_[a-z0-9_]+\(' | tr -d '(')
grep -qx weir_launch <<<"$functions"
status=0
for name in $functions; do
    if ! grep -qF "name='$name'" "$WEIR_BUILDDIR/include/weir.f90"; then
        echo "weir.f90 lacks $name"
        status=1
    fi
    if ! grep -q "^$name \\\\- " "$WEIR_BUILDDIR/docs/man/man3/$name.3"; then
        echo "$name has no man page"
        status=1
    fi
done

# The C compiler judges the value that the Fortran module gives to each constant.
constants=$(sed -n 's/.*parameter, public :: \(.*\) = \(.*\)/_Static_assert(\1 == \2, "\1");/p' \
    "$WEIR_BUILDDIR/include/weir.f90")
"${cc[@]}" -x c -std=c11 -fsyntax-only -include "$include/weir.h" - <<<"$constants"
for name in $("${cc[@]}" -E -P -dD "$include/weir.h" | grep -oE '\bWEIR_[A-Z0-9_]+' | sort -u); do
    if [[ $name != *_H && $name != WEIR_API && $name != WEIR_LAUNCH* &&
        $constants != *"\"$name\""* ]]; then
        echo "weir.f90 lacks $name"
        status=1
    fi
done
exit $status
