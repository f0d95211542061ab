# One Makefile builds everything (GNU make). Each topic lists its files in a Makefile.mk, by +=:
#
#   libweir_core_la_SOURCES   library code and private headers, vendor code under its conditional.
#                             Programs link libweir.la by default; to reach internals, set
#                             NAME_LDADD = libweir_core.la
#   embedded                  PATH.inc, for a source or generated file PATH of any content. Use it as
#                               static const unsigned char text[] = {
#                               #include "common/x/prelude.h.inc"
#                                   0};
#                             and put a source PATH in EXTRA_DIST
#   bin_PROGRAMS              installed tools
#   example_programs          built by `make`
#   example_tests             shell scripts that run examples on $WEIR_BACKEND (status 77 skips)
#   tests_weir_test_SOURCES   suites of the public API
#   tests_weir_unit_SOURCES   suites of internal functions
#   bench_programs            built and run by `make bench`
#   bench_scripts             NAME.sh, run likewise (status 77 skips)
#   fuzz_programs             under WEIR_FUZZERS, with NAME_LDFLAGS = $(FUZZ_LDFLAGS); first inputs
#                             go in tests/fuzz/seeds/NAME/
#   bundle_files              other files, source or built, that tests or benchmarks read or run
#   tidy_flags                macros that a file needs beyond the usual, for `make tidy`
#   TESTS, check_PROGRAMS, check_LTLIBRARIES, dist_doc_DATA, dist_man_MANS, EXTRA_DIST, and the
#   other usual variables that are set below
#
# `make check` and the bundle run tests/weir-test and example_tests on each backend built, and
# tests/weir-unit once, so those stay out of TESTS. A test finds built files under $WEIR_BUILDDIR
# and sources under $WEIR_SRCDIR; $WEIR_BACKENDS lists the backends built, with commas.
#
# Conditionals that are also C macros (test them with #ifdef):
#   WEIR_WITH_CUDA WEIR_WITH_HIP WEIR_WITH_HOST WEIR_HIP_NVIDIA WEIR_TESTS (Check is there)
#   WEIR_HAVE_NVCC ($(NVCC))  WEIR_HAVE_MPI ($(MPI_CFLAGS) $(MPI_LIBS) $(MPIEXEC))
#   WEIR_HAVE_FORTRAN  WEIR_HAVE_LIBDW (its header)
# Conditionals alone:
#   WEIR_HIP_AMD  WEIR_HAVE_CXX  WEIR_FUZZERS  WEIR_HAVE_HIP_LIBS ($(HIP_LIBS)), and
#   WEIR_HAVE_X with $(X_LIBS) for X = CUDA_DRIVER, CUDART (static), NVRTC, CUBLAS
# String macros:
#   WEIR_BACKEND_ORDER ("cuda,hip,host")  WEIR_HOST_CXX  PACKAGE_VERSION, and where that SDK is in
#   use, WEIR_CUDA_LIBDIR WEIR_CUDA_INCLUDEDIR WEIR_ROCM_LIBDIR WEIR_ROCM_INCLUDEDIR
#
# The vendors' headers are on every file's path, with HIP's platform macro. Automake does not know
# .cu: compile one with `$(nvcc_compile) -c -o $@ $<`.

ACLOCAL_AMFLAGS = -I m4

weir_includes = -I$(srcdir)/include -I$(srcdir)/src -Isrc -I$(srcdir) -I.
AM_CPPFLAGS = -D_GNU_SOURCE $(weir_includes) $(CUDA_CPPFLAGS) $(HIP_CPPFLAGS)
AM_CFLAGS = -std=c11 -pthread $(WARN_CFLAGS) $(WERROR) $(FUZZ_CFLAGS)
AM_CXXFLAGS = -std=c++17 -pthread -Wall -Wextra $(WERROR)
LDADD = libweir.la
nvcc_compile = $(AM_V_GEN)$(MKDIR_P) $(@D) && $(NVCC) $(weir_includes) $(NVCCFLAGS)

noinst_LTLIBRARIES = libweir_core.la
libweir_core_la_SOURCES =
nodist_libweir_core_la_SOURCES =
libweir_core_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden

# nodelete: threads, thread-exit destructors and the vendors' callbacks outlive a dlclose.
lib_LTLIBRARIES = libweir.la
libweir_la_SOURCES =
libweir_la_LIBADD = libweir_core.la
libweir_la_LDFLAGS = -version-info $(WEIR_LT_VERSION) -Wl,-z,nodelete \
	-Wl,--version-script=$(srcdir)/packaging/weir.map
EXTRA_libweir_la_DEPENDENCIES = packaging/weir.map

embedded =
example_programs =
example_tests =
bench_programs =
bench_scripts =
fuzz_programs =
bundle_files =
tests_weir_test_SOURCES =
tests_weir_unit_SOURCES =

bin_PROGRAMS =
lib_LIBRARIES =
noinst_PROGRAMS = $(example_programs) $(fuzz_programs)
check_PROGRAMS =
EXTRA_PROGRAMS = $(bench_programs)
check_LTLIBRARIES =
EXTRA_LTLIBRARIES =
check_SCRIPTS =
check_DATA =
noinst_DATA =
include_HEADERS =
nodist_include_HEADERS =
weirincludedir = $(includedir)/weir
weirinclude_HEADERS =
noinst_HEADERS =
dist_doc_DATA = LICENSE NEWS.md
dist_man_MANS =
man_MANS =
TESTS =
BUILT_SOURCES = $(embedded)
CLEANFILES = $(embedded) $(EXTRA_PROGRAMS) $(EXTRA_LTLIBRARIES)
DISTCLEANFILES =
MAINTAINERCLEANFILES =
EXTRA_DIST = .clang-format .clang-tidy bootstrap
tidy_flags = -DTEST_SRCDIR='"."' -DTEST_BUILDDIR='"."'

%.inc: % build-aux/embed
	$(AM_V_GEN)$(SHELL) $(srcdir)/build-aux/embed $< $@

include include/Makefile.mk
include src/Makefile.mk
include src/common/copy/Makefile.mk
include src/common/module/Makefile.mk
include src/common/watch/Makefile.mk
include src/device_library/Makefile.mk
include src/host/kernel/Makefile.mk
include src/instrument/Makefile.mk
include src/toolchain/Makefile.mk
include src/runtime_layer/Makefile.mk
include tools/nvcc/Makefile.mk
include tests/Makefile.mk
include tests/doubles/Makefile.mk
include bench/Makefile.mk
include examples/Makefile.mk
include docs/Makefile.mk
include packaging/Makefile.mk
include tests/build/Makefile.mk
include build-aux/Makefile.mk

# BUILT_SOURCES alone would not serve `make some/program` in a fresh tree.
$(libweir_core_la_OBJECTS): | $(embedded)
