# serial 2
#
# WEIR_FIND([MINIMUM-VERSION], [IF-FOUND], [IF-NOT-FOUND])
# --------------------------------------------------------
# Finds weir through pkg-config, checks that a program links, and sets WEIR_CFLAGS, WEIR_LIBS,
# WEIR_CC (the kernel compiler) and WEIR_FORTRAN_SOURCE. Without IF-NOT-FOUND, or after an explicit
# --with-weir, a missing weir stops configure. The user gets:
#   --with-weir=DIR        weir's prefix
#   --enable-static-weir   link libweir.a
AC_DEFUN([WEIR_FIND], [
AC_REQUIRE([PKG_PROG_PKG_CONFIG])
AC_ARG_WITH([weir], [AS_HELP_STRING([--with-weir=DIR], [where weir is installed])])
AC_ARG_ENABLE([static-weir], [AS_HELP_STRING([--enable-static-weir], [link weir statically])])
AC_MSG_CHECKING([for weir >= m4_default([$1], [0.1])])

weir_package=weir
AS_CASE([$with_weir], [yes|no|""], [], [
  AS_CASE([$with_weir], [/*], [], [with_weir=`pwd`/$with_weir])
  weir_package=$with_weir/lib/pkgconfig/weir.pc
  for weir_file in "$with_weir"/lib64/pkgconfig/weir.pc "$with_weir"/lib/*/pkgconfig/weir.pc; do
    AS_IF([test -f "$weir_file"], [weir_package=$weir_file])
  done])

weir_problem=
AS_IF([test "$with_weir" = no], [weir_problem="--without-weir was given"],
  [test -z "$PKG_CONFIG"], [weir_problem="pkg-config is missing"],
  [! $PKG_CONFIG --exists "$weir_package"],
  [weir_problem="pkg-config finds no $weir_package: give its prefix with --with-weir=DIR"],
  [! $PKG_CONFIG --atleast-version=m4_default([$1], [0.1]) "$weir_package"],
  [weir_problem="version `$PKG_CONFIG --modversion "$weir_package"` is too old"],
  [_WEIR_READ_PACKAGE])

AC_SUBST([WEIR_CFLAGS])
AC_SUBST([WEIR_LIBS])
AC_SUBST([WEIR_CC])
AC_SUBST([WEIR_FORTRAN_SOURCE])
AS_IF([test -z "$weir_problem"], [
  AC_MSG_RESULT([yes])
  $2
], [
  AC_MSG_RESULT([no])
  WEIR_CFLAGS= WEIR_LIBS=
  m4_ifblank([$3], [AC_MSG_ERROR([weir is needed, but $weir_problem])],
    [AS_CASE([$with_weir], [no|""], [$3], [AC_MSG_ERROR([weir was asked for, but $weir_problem])])])
])
])

AC_DEFUN([_WEIR_READ_PACKAGE], [
WEIR_CFLAGS=`$PKG_CONFIG --cflags "$weir_package"`
WEIR_CC=`$PKG_CONFIG --variable=weir_cc "$weir_package"`
WEIR_FORTRAN_SOURCE=`$PKG_CONFIG --variable=fortran_source "$weir_package"`
weir_libdir=`$PKG_CONFIG --variable=libdir "$weir_package"`
AS_IF([test "$enable_static_weir" = yes || test ! -f "$weir_libdir/libweir.so"],
  [WEIR_LIBS=`$PKG_CONFIG --static --libs "$weir_package" | sed 's/-lweir/-l:libweir.a/'`],
  [WEIR_LIBS=`$PKG_CONFIG --libs "$weir_package"`
   AS_CASE([$weir_libdir], [/lib*|/usr/lib*], [], [WEIR_LIBS="$WEIR_LIBS -Wl,-rpath,$weir_libdir"])])

weir_saved_CPPFLAGS=$CPPFLAGS weir_saved_LIBS=$LIBS
CPPFLAGS="$WEIR_CFLAGS $CPPFLAGS" LIBS="$WEIR_LIBS $LIBS"
AC_LANG_PUSH([C])
AC_LINK_IFELSE([AC_LANG_PROGRAM([@%:@include <weir.h>], [return !weir_version();])], [],
  [weir_problem="a program does not link with it (see config.log)"])
AC_LANG_POP([C])
CPPFLAGS=$weir_saved_CPPFLAGS LIBS=$weir_saved_LIBS
])
