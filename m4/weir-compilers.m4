# WEIR_COMPILERS
# --------------
# The language level and warnings, the compiler for host kernels, and the fuzzing build.
AC_DEFUN([WEIR_COMPILERS], [
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AC_ARG_ENABLE([fuzzers], [AS_HELP_STRING([--enable-fuzzers], [build for libFuzzer (needs clang)])])
AC_ARG_VAR([WEIR_HOST_CXX], [C++ compiler that the host backend runs to build kernels @<:@c++@:>@])

AC_CACHE_CHECK([whether $CC compiles C11 with atomics], [weir_cv_c11],
  [WEIR_TRY_FLAGS([-std=c11], [@%:@include <stdatomic.h>
static _Thread_local atomic_int n; int next(void); int next(void) { return ++n; }],
    [weir_cv_c11=yes], [weir_cv_c11=no])])
AS_IF([test "$weir_cv_c11" = no], [AC_MSG_ERROR([weir needs a C11 compiler, such as gcc or clang])])

AC_CACHE_CHECK([which warnings $CC has], [weir_cv_warnings], [
  weir_cv_warnings=
  for weir_flag in -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
      -Wold-style-definition -Wpointer-arith -Wformat-security -Wundef -Wvla; do
    WEIR_TRY_FLAGS([-Werror $weir_cv_warnings $weir_flag], [extern int n;],
      [weir_cv_warnings="${weir_cv_warnings:+$weir_cv_warnings }$weir_flag"])
  done])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])
AC_SUBST([WARN_CFLAGS], [$weir_cv_warnings])

AC_CACHE_CHECK([whether $CXX compiles C++17], [weir_cv_cxx17],
  [AC_LANG_PUSH([C++])
   WEIR_TRY_FLAGS([-std=c++17], [@%:@include <optional>
std::optional<int> n;], [weir_cv_cxx17=yes], [weir_cv_cxx17=no])
   AC_LANG_POP([C++])])
AM_CONDITIONAL([WEIR_HAVE_CXX], [test "$weir_cv_cxx17" = yes])

# Not $CXX: that may be a wrapper or a cross compiler, which is absent where the program runs.
: "${WEIR_HOST_CXX:=c++}"
AC_DEFINE_UNQUOTED([WEIR_HOST_CXX], ["$WEIR_HOST_CXX"])

AS_IF([test "$enable_fuzzers" = yes],
  [WEIR_TRY_FLAGS([-fsanitize=fuzzer-no-link], [extern int n;], [],
     [AC_MSG_ERROR([--enable-fuzzers needs libFuzzer: configure with CC=clang])])
   FUZZ_CFLAGS=-fsanitize=fuzzer-no-link
   FUZZ_LDFLAGS=-fsanitize=fuzzer])
AC_SUBST([FUZZ_CFLAGS])
AC_SUBST([FUZZ_LDFLAGS])
AM_CONDITIONAL([WEIR_FUZZERS], [test "$enable_fuzzers" = yes])
])

# WEIR_TRY_FLAGS(FLAGS, SOURCE, IF-IT-COMPILES, IF-NOT)
# -----------------------------------------------------
AC_DEFUN([WEIR_TRY_FLAGS], [
weir_saved_CPPFLAGS=$CPPFLAGS
CPPFLAGS="$1 $CPPFLAGS"
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[$2]])], [weir_compiles=yes], [weir_compiles=no])
CPPFLAGS=$weir_saved_CPPFLAGS
AS_IF([test "$weir_compiles" = yes], [$3], [$4])
])
