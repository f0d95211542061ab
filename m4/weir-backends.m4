# WEIR_BACKENDS
# -------------
# Reads --with-backend, finds the SDKs, and sets WEIR_BACKENDS_BUILT to the backends in the order
# in which they are tried. A backend that was asked for, by name or by its SDK's folder, is never
# dropped: configure stops instead.
AC_DEFUN([WEIR_BACKENDS], [
AC_ARG_WITH([backend],
  [AS_HELP_STRING([--with-backend=LIST],
    [cuda, hip, host, or several with commas, tried in that order at run time
     @<:@every GPU backend whose SDK is found, then host@:>@])],
  [], [with_backend=auto])
AC_ARG_WITH([cuda], [AS_HELP_STRING([--with-cuda=DIR], [the CUDA toolkit @<:@search@:>@])])
AC_ARG_WITH([rocm], [AS_HELP_STRING([--with-rocm=DIR], [the ROCm installation @<:@search@:>@])])
AC_ARG_WITH([hip-platform],
  [AS_HELP_STRING([--with-hip-platform=amd|nvidia], [the GPUs that HIP runs on @<:@amd@:>@])])

AS_CASE([$with_hip_platform], [amd|nvidia|""], [],
  [AC_MSG_ERROR([--with-hip-platform takes amd or nvidia, not '$with_hip_platform'])])

# Each weir_want_NAME is yes, no or auto.
AS_IF([test "$with_backend" = auto], [
  weir_order="cuda hip host" weir_want_host=yes
  AS_CASE([$with_cuda], [""], [weir_want_cuda=auto], [no], [weir_want_cuda=no], [weir_want_cuda=yes])
  AS_CASE([$with_rocm:$with_hip_platform], [:], [weir_want_hip=auto], [no:*], [weir_want_hip=no],
    [weir_want_hip=yes])
], [
  weir_order= weir_want_cuda=no weir_want_hip=no weir_want_host=no
  set -f
  for weir_name in `AS_ECHO(["$with_backend"]) | tr , ' '`; do
    AS_CASE([$weir_name], [cuda|hip|host], [],
      [AC_MSG_ERROR([unknown backend '$weir_name': --with-backend takes cuda, hip, host or a list])])
    AS_CASE([" $weir_order "], [*" $weir_name "*],
      [AC_MSG_ERROR([--with-backend names $weir_name twice])])
    AS_VAR_SET([weir_want_$weir_name], [yes])
    weir_order="$weir_order $weir_name"
  done
  set +f
  AS_IF([test -z "$weir_order"],
    [AC_MSG_ERROR([--with-backend is empty: it takes cuda, hip, host or a list])])
])

weir_need_cuda=$weir_want_cuda
AS_IF([test "$weir_want_hip:$with_hip_platform" = yes:nvidia], [weir_need_cuda=yes])
WEIR_CUDA([$weir_need_cuda])
WEIR_HIP([$weir_want_hip])
weir_have_host=$weir_want_host
AS_IF([test "$weir_want_cuda" = no], [weir_have_cuda=no])

WEIR_BACKENDS_BUILT=
for weir_name in $weir_order; do
  AS_VAR_IF([weir_have_$weir_name], [yes],
    [WEIR_BACKENDS_BUILT="${WEIR_BACKENDS_BUILT:+$WEIR_BACKENDS_BUILT,}$weir_name"])
done
AC_SUBST([WEIR_BACKENDS_BUILT])
AC_DEFINE_UNQUOTED([WEIR_BACKEND_ORDER], ["$WEIR_BACKENDS_BUILT"])
WEIR_FEATURE([WEIR_WITH_CUDA], [test "$weir_have_cuda" = yes])
WEIR_FEATURE([WEIR_WITH_HIP], [test "$weir_have_hip" = yes])
WEIR_FEATURE([WEIR_WITH_HOST], [test "$weir_have_host" = yes])
])

# WEIR_FEATURE(NAME, TEST)
# ------------------------
# An Automake conditional and, where TEST holds, a C macro of the same name.
AC_DEFUN([WEIR_FEATURE], [
AM_CONDITIONAL([$1], [$2])
AS_IF([$2], [AC_DEFINE([$1], [1])])
])

# WEIR_FIND_SDK(VENDOR, DIR, FLAGS, SOURCE)
# -----------------------------------------
# Takes the first SDK that build-aux/find-sdk offers with which SOURCE compiles. Sets weir_sdk_found
# (yes or no), weir_sdk_root, _include, _lib, _version and _cppflags, or else weir_sdk_problem.
AC_DEFUN([WEIR_FIND_SDK], [
AC_REQUIRE_AUX_FILE([find-sdk])
AS_CASE([$2], [yes], [weir_sdk_dir=], [weir_sdk_dir=$2])
weir_sdk_found=no weir_sdk_problem=
AS_IF([test "$weir_sdk_dir" = no], [weir_sdk_problem="--without-$1 was given"], [
  $SHELL "$srcdir/build-aux/find-sdk" --cc="$CC $CPPFLAGS" $1 "$weir_sdk_dir" >conftest.sdks
  while IFS='|' read -r weir_sdk_problem_here weir_sdk_version weir_sdk_root weir_sdk_include \
      weir_sdk_lib; do
    AS_IF([test -z "$weir_sdk_problem_here"], [
      # Naming a folder that the compiler searches anyway would break its include_next.
      AS_CASE([$weir_sdk_include], [/usr/include], [weir_sdk_cppflags="$3"],
        [weir_sdk_cppflags="-isystem $weir_sdk_include $3"])
      WEIR_TRY_FLAGS([$weir_sdk_cppflags], [$4], [weir_sdk_found=yes; break])
      weir_sdk_problem_here="the headers in $weir_sdk_include do not compile (see config.log)"])
    weir_sdk_problem="${weir_sdk_problem:+$weir_sdk_problem; }$weir_sdk_problem_here"
  done <conftest.sdks
  rm -f conftest.sdks
])
AS_IF([test "$weir_sdk_found" = yes],
  [AC_MSG_RESULT([$weir_sdk_version in $weir_sdk_root])], [AC_MSG_RESULT([no])])
AS_IF([test -n "$weir_sdk_problem"], [AC_MSG_WARN([$weir_sdk_problem])])
])
