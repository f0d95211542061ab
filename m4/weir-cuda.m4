# WEIR_CUDA(yes|no|auto)
# ----------------------
# Finds the CUDA toolkit. The backend needs its headers alone; nvcc and the libraries serve the
# built-in kernels' PTX, the examples and the benchmarks.
AC_DEFUN([WEIR_CUDA], [
AC_ARG_VAR([CUDA_HOME], [the CUDA toolkit, where --with-cuda does not name one])
AC_ARG_VAR([NVCC], [NVIDIA's compiler, or "no" @<:@that of the toolkit@:>@])
AC_ARG_VAR([NVCCFLAGS], [flags for NVCC])
weir_have_cuda=no weir_cuda_summary="not asked for"

AS_IF([test "$1" != no], [
  AC_MSG_CHECKING([for the CUDA toolkit])
  WEIR_FIND_SDK([cuda], [$with_cuda], [], [@%:@include <cuda.h>
@%:@include <nvrtc.h>])
  weir_have_cuda=$weir_sdk_found
  weir_cuda_summary="no: ${weir_sdk_problem:-no toolkit found}"
  AS_IF([test "$1:$weir_have_cuda" = yes:no],
    [AC_MSG_ERROR([CUDA was asked for, but ${weir_sdk_problem:-no toolkit was found}.
Name a toolkit of version 12.0 or later with --with-cuda=DIR, or use --with-backend=host.])])
])

AS_IF([test "$weir_have_cuda" = yes], [
  CUDA_CPPFLAGS=$weir_sdk_cppflags
  CUDA_LIBDIR=$weir_sdk_lib
  AC_DEFINE_UNQUOTED([WEIR_CUDA_LIBDIR], ["$CUDA_LIBDIR"])
  AC_DEFINE_UNQUOTED([WEIR_CUDA_INCLUDEDIR], ["$weir_sdk_include"])
  AC_PATH_PROG([NVCC], [nvcc], [no], [$weir_sdk_root/bin])
  AS_IF([test "$NVCC" != no && ! $NVCC --version >&AS_MESSAGE_LOG_FD 2>&1], [NVCC=no])

  WEIR_CUDA_LIBRARY([CUDA_DRIVER_LIBS], [libcuda.so], [-lcuda], [$CUDA_LIBDIR/stubs $CUDA_LIBDIR])
  WEIR_CUDA_LIBRARY([CUDART_LIBS], [libcudart_static.a], [-lcudart_static -lrt], [$CUDA_LIBDIR])
  WEIR_CUDA_LIBRARY([NVRTC_LIBS], [libnvrtc.so], [-lnvrtc -Wl,-rpath,$weir_dir], [$CUDA_LIBDIR])
  AS_IF([test -f "$weir_sdk_include/cublas_v2.h"],
    [WEIR_CUDA_LIBRARY([CUBLAS_LIBS], [libcublas.so], [-lcublas -Wl,-rpath,$weir_dir],
      [$CUDA_LIBDIR])])
  weir_cuda_summary="$weir_sdk_version in $weir_sdk_root (nvcc: $NVCC)"
], [NVCC=no])

AC_SUBST([CUDA_CPPFLAGS])
AC_SUBST([CUDA_LIBDIR])
WEIR_FEATURE([WEIR_HAVE_NVCC], [test "$NVCC" != no])
AM_CONDITIONAL([WEIR_HAVE_CUDA_DRIVER], [test -n "$CUDA_DRIVER_LIBS"])
AM_CONDITIONAL([WEIR_HAVE_CUDART], [test -n "$CUDART_LIBS"])
AM_CONDITIONAL([WEIR_HAVE_NVRTC], [test -n "$NVRTC_LIBS"])
AM_CONDITIONAL([WEIR_HAVE_CUBLAS], [test -n "$CUBLAS_LIBS"])
])

# WEIR_CUDA_LIBRARY(VARIABLE, FILE, FLAGS, FOLDERS)
# -------------------------------------------------
# Sets VARIABLE to FLAGS, after -L for the first of FOLDERS that holds FILE, or leaves it empty.
AC_DEFUN([WEIR_CUDA_LIBRARY], [
AC_SUBST([$1], [""])
for weir_dir in $4; do
  AS_IF([test -f "$weir_dir/$2"], [$1="-L$weir_dir $3"; break])
done
])
