# WEIR_OPTIONAL
# -------------
# What weir can be built without: Check, MPI, Fortran and libdw. Each is used if found; one that
# was asked for and is missing stops configure.
AC_DEFUN([WEIR_OPTIONAL], [
AC_ARG_ENABLE([tests], [AS_HELP_STRING([--disable-tests], [do not look for Check])])
AC_ARG_WITH([mpi], [AS_HELP_STRING([--without-mpi], [do not build the MPI example])])
AC_ARG_ENABLE([fortran], [AS_HELP_STRING([--disable-fortran], [do not build the Fortran example])])
AC_ARG_WITH([libdw], [AS_HELP_STRING([--without-libdw], [no file:line in race reports])])

weir_found=no
AS_IF([test "$enable_tests" != no],
  [PKG_CHECK_MODULES([CHECK], [check >= 0.12], [weir_found=yes], [:])])
WEIR_DECIDE([tests], [$enable_tests], [Check 0.12 or later], [WEIR_TESTS])

weir_found=no
AS_IF([test "$with_mpi" != no], [WEIR_FIND_MPI])
WEIR_DECIDE([mpi], [$with_mpi], [Open MPI or MPICH], [WEIR_HAVE_MPI])

weir_found=no
AS_IF([test "$enable_fortran" != no && test -n "$FC" && test "$FC" != no], [weir_found=yes])
WEIR_DECIDE([fortran], [$enable_fortran], [a Fortran compiler], [WEIR_HAVE_FORTRAN])

# Only the header: the checker opens the library when it first needs a line number.
weir_found=no
AS_IF([test "$with_libdw" != no], [AC_CHECK_HEADER([elfutils/libdwfl.h], [weir_found=yes])])
WEIR_DECIDE([libdw], [$with_libdw], [elfutils/libdwfl.h], [WEIR_HAVE_LIBDW])
])

# WEIR_DECIDE(NAME, REQUEST, WHAT-IT-NEEDS, FEATURE)
# --------------------------------------------------
# Weighs weir_found against the user's REQUEST (yes, no or empty) and sets weir_NAME_summary.
AC_DEFUN([WEIR_DECIDE], [
AS_CASE([$weir_found:$2],
  [yes:*], [weir_$1_summary=yes],
  [no:no], [weir_$1_summary="no (turned off)"],
  [no:], [weir_$1_summary="no (needs $3)"],
  [AC_MSG_ERROR([the option for $1 needs $3, which was not found])])
WEIR_FEATURE([$4], [test "$weir_found" = yes])
])

# WEIR_FIND_MPI
# -------------
# Takes the flags from the compiler wrapper, so that the example is built by $CC like the rest.
AC_DEFUN([WEIR_FIND_MPI], [
AC_ARG_VAR([MPICC], [MPI's C compiler wrapper])
AC_ARG_VAR([MPIEXEC], [MPI's launcher])
AC_ARG_VAR([MPI_CFLAGS], [compiler flags for MPI, in place of those of MPICC])
AC_ARG_VAR([MPI_LIBS], [linker flags for MPI, in place of those of MPICC])
AC_PATH_PROGS([MPICC], [mpicc])
AC_PATH_PROGS([MPIEXEC], [mpiexec mpirun])
AS_IF([test -n "$MPICC" && test -z "$MPI_CFLAGS$MPI_LIBS"], [
  for weir_word in `$MPICC -show 2>&AS_MESSAGE_LOG_FD`; do
    AS_CASE([$weir_word],
      [-I/usr/include], [],
      [-I*], [MPI_CFLAGS="$MPI_CFLAGS -isystem ${weir_word@%:@-I}"],
      [-L*|-l*|-Wl,*], [MPI_LIBS="$MPI_LIBS $weir_word"])
  done])
AC_MSG_CHECKING([for MPI])
weir_saved_CFLAGS=$CFLAGS weir_saved_LIBS=$LIBS
CFLAGS="$MPI_CFLAGS $CFLAGS" LIBS="$MPI_LIBS $LIBS"
AC_LINK_IFELSE([AC_LANG_PROGRAM([@%:@include <mpi.h>], [return MPI_Init(0, 0);])], [weir_found=yes])
CFLAGS=$weir_saved_CFLAGS LIBS=$weir_saved_LIBS
AC_MSG_RESULT([$weir_found])
])
