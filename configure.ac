AC_PREREQ([2.69])
AC_INIT([weir], [0.2.0])
AC_CONFIG_SRCDIR([include/weir.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([1.15 foreign subdir-objects nostdinc tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

# Libtool's current:revision:age, apart from the release number. At a release: code changed,
# revision + 1; functions added, current + 1, revision 0, age + 1, and a new node in
# packaging/weir.map. Nothing is ever removed or changed, so the soname stays.
AC_SUBST([WEIR_LT_VERSION], [1:0:1])

AS_CASE([$host_os], [linux*], [], [AC_MSG_ERROR([weir runs on Linux only, not on $host_os])])
AS_CASE([$prefix$exec_prefix$libdir], [*" "*],
  [AC_MSG_ERROR([Libtool cannot install to a path with a space: give a symbolic link to it])])

AC_PROG_AWK
AC_PROG_CC
AC_PROG_CXX
AC_PROG_FC
AM_PROG_AR
LT_INIT
PKG_PROG_PKG_CONFIG

AC_SEARCH_LIBS([dlopen], [dl], [], [AC_MSG_ERROR([dlopen is missing])])
AC_SEARCH_LIBS([pthread_create], [pthread], [], [AC_MSG_ERROR([POSIX threads are missing])])

WEIR_COMPILERS
WEIR_BACKENDS
WEIR_OPTIONAL

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AC_MSG_RESULT([
weir $PACKAGE_VERSION

  backends   $WEIR_BACKENDS_BUILT
  CUDA       $weir_cuda_summary
  HIP        $weir_hip_summary
  host C++   $WEIR_HOST_CXX
  tests      $weir_tests_summary
  MPI        $weir_mpi_summary
  Fortran    $weir_fortran_summary
  libdw      $weir_libdw_summary
  libraries  shared: $enable_shared, static: $enable_static
  prefix     $prefix
])
