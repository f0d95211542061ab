# WEIR_HIP(yes|no|auto)
# ---------------------
# Finds HIP. On the AMD platform the backend needs its headers alone. On the NVIDIA platform they
# are inline code over CUDA, so everything links the driver and the static CUDA runtime.
AC_DEFUN([WEIR_HIP], [
AC_ARG_VAR([ROCM_PATH], [the ROCm installation, where --with-rocm does not name one])
weir_have_hip=no weir_hip_summary="not asked for"
weir_hip_platform=${with_hip_platform:-amd}

AS_IF([test "$1" != no], [
  AS_IF([test "$weir_hip_platform" = nvidia],
    [weir_hip_flags="-D__HIP_PLATFORM_NVIDIA__ $CUDA_CPPFLAGS"
     weir_hip_advice="
On the NVIDIA platform HIP's headers must also suit the toolkit: those of ROCm 5 need CUDA 12."],
    [weir_hip_flags=-D__HIP_PLATFORM_AMD__ weir_hip_advice=])
  AC_MSG_CHECKING([for HIP on the $weir_hip_platform platform])
  WEIR_FIND_SDK([rocm], [$with_rocm], [$weir_hip_flags], [@%:@include <hip/hip_runtime_api.h>])
  weir_have_hip=$weir_sdk_found
  weir_hip_summary="no: ${weir_sdk_problem:-no ROCm found}"
  AS_IF([test "$1:$weir_have_hip" = yes:no],
    [AC_MSG_ERROR([HIP was asked for, but ${weir_sdk_problem:-no ROCm was found}.
Name a ROCm of version 5.2 or later with --with-rocm=DIR, or use --with-backend=host.$weir_hip_advice])])
])

AS_IF([test "$weir_have_hip" = yes], [
  HIP_CPPFLAGS=$weir_sdk_cppflags
  ROCM_LIBDIR=$weir_sdk_lib
  AC_DEFINE_UNQUOTED([WEIR_ROCM_LIBDIR], ["$ROCM_LIBDIR"])
  AC_DEFINE_UNQUOTED([WEIR_ROCM_INCLUDEDIR], ["$weir_sdk_include"])
  weir_hip_summary="$weir_sdk_version in $weir_sdk_root ($weir_hip_platform platform)"
  AS_IF([test "$weir_hip_platform" = nvidia], [
    AS_IF([test -z "$CUDA_DRIVER_LIBS" || test -z "$CUDART_LIBS"],
      [AC_MSG_ERROR([HIP's NVIDIA platform needs libcudart_static.a and libcuda.so (or its stub),
which are not both in $CUDA_LIBDIR])])
    HIP_LIBS="$CUDART_LIBS $CUDA_DRIVER_LIBS"
    LIBS="$HIP_LIBS $LIBS"
  ], [test -f "$ROCM_LIBDIR/libamdhip64.so"],
    [HIP_LIBS="-L$ROCM_LIBDIR -lamdhip64 -Wl,-rpath,$ROCM_LIBDIR"])
])

AC_SUBST([HIP_CPPFLAGS])
AC_SUBST([HIP_LIBS])
AC_SUBST([ROCM_LIBDIR])
WEIR_FEATURE([WEIR_HIP_NVIDIA], [test "$weir_have_hip:$weir_hip_platform" = yes:nvidia])
dnl The static CUDA runtime brings more thread-local data than dlopen has fixed room for.
AS_IF([test "$weir_have_hip:$weir_hip_platform" = yes:nvidia], [AC_DEFINE([WEIR_LARGE_TLS], [1])])
AM_CONDITIONAL([WEIR_HIP_AMD], [test "$weir_have_hip:$weir_hip_platform" = yes:amd])
AM_CONDITIONAL([WEIR_HAVE_HIP_LIBS], [test -n "$HIP_LIBS"])
])
