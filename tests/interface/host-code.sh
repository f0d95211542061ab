#!/bin/bash
# Programs that are built with weir-check's flags have their own accesses checked.
# shellcheck source=examples/tests/common.bash
source "$WEIR_SRCDIR/examples/tests/common.bash"

library=$WEIR_BUILDDIR/.libs package=$WEIR_BUILDDIR/packaging/weir-check.pc
[[ -f $library/libweir.so && -f $package ]] || skip "it needs a build tree with the shared library"
[[ $(nm -D "$library/libweir.so") != *san_init* ]] || skip "the library has a sanitizer of its own"
need_device
read -ra cflags < <(sed -n 's/^Cflags: //p' "$package")
read -ra fflags < <(sed -n 's/^fflags=//p' "$package")
read -ra libs < <(sed -n 's/^Libs: //p' "$package")
libs+=(-L"$WEIR_BUILDDIR" -L"$library" -lweir "-Wl,-rpath,$library" -pthread)
sources=$WEIR_SRCDIR/tests/interface
export WEIR_CHECK=1 WEIR_CHECK_OPTIONS=exitcode=1
cd "$scratch"

# check NAME PATTERN
check() {
    output=$(./host_code "$1" mended 2>&1) || fail "the mended $1 fails: $output"
    expect "$output" 'weir: check summary: 0 findings .*'
    expect_failure 1 ./host_code "$1" racy
    expect "$output" "$2"
    expect "$output" ' +at .*host_code.*'
}

compilers=0
for compiler in g++ clang++; do
    command -v $compiler >/dev/null || continue
    compilers=$((compilers + 1))
    $compiler -std=c++17 -O2 -flto -D_FORTIFY_SOURCE=2 -I"$WEIR_SRCDIR/include" "${cflags[@]}" \
        "$sources/host_code.cc" "${libs[@]}" -o host_code
    for name in load thread flag semaphore; do check $name '  second: the program reads on the host'; done
    check store '  second: the program writes on the host'
    for name in memcpy memmove memset; do
        expect_failure 1 ./host_code $name racy
        expect "$output" '  second: the program (reads|writes) on the host'
        ./host_code $name mended 2>/dev/null || fail "the mended $name fails"
    done
    [[ $backend != host ]] || check device 'weir: bad address: the host touches device memory'
done
((compilers)) || skip "there is no C++ compiler"

command -v gfortran >/dev/null || exit 0
gfortran -c "$WEIR_BUILDDIR/include/weir.f90"
gfortran -O2 -c "${fflags[@]}" "$sources/host_code.f90"
gfortran weir.o host_code.o "${libs[@]}" -o host_code
check load '  second: the program reads on the host'
expect "$output" 'the largest is .*'
