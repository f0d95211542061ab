# Strict test doubles of the vendors' libraries, and the suites that need them. They are never
# installed: tests/doubles/run puts them on the loader's path under the vendors' names.
EXTRA_LTLIBRARIES += tests/doubles/libsim.la
tests_doubles_libsim_la_SOURCES = \
	tests/doubles/control.h \
	tests/doubles/core/call.c \
	tests/doubles/core/capture.c \
	tests/doubles/core/compiler.c \
	tests/doubles/core/context.c \
	tests/doubles/core/engine.c \
	tests/doubles/core/graph.c \
	tests/doubles/core/graph.h \
	tests/doubles/core/ipc.c \
	tests/doubles/core/memory.c \
	tests/doubles/core/module.c \
	tests/doubles/core/sim.h \
	tests/doubles/core/stream.c \
	tests/doubles/core/transfer.c

# Libtool makes a shared library only if it is given a folder.
double_ldflags = -module -avoid-version -rpath /nowhere -Wl,-z,nodelete \
	-export-symbols-regex '^(cu|nvrtc|hip|amd_comgr|double_control|sim_(program_|trap|error_name))'

tests_doubles_cuda_la_SOURCES = \
	tests/doubles/cuda/device.c \
	tests/doubles/cuda/graph.c \
	tests/doubles/cuda/memory.c \
	tests/doubles/cuda/module.c \
	tests/doubles/cuda/stream.c
tests_doubles_cuda_la_LIBADD = tests/doubles/libsim.la
tests_doubles_cuda_la_LDFLAGS = $(double_ldflags)

tests_doubles_hip_la_SOURCES = \
	tests/doubles/hip/device.c \
	tests/doubles/hip/graph.c \
	tests/doubles/hip/memory.c \
	tests/doubles/hip/module.c \
	tests/doubles/hip/stream.c
tests_doubles_hip_la_LIBADD = tests/doubles/libsim.la
tests_doubles_hip_la_LDFLAGS = $(double_ldflags)

# It shares the runtime's state. -Wl, hides the link to a module from Libtool, which would warn.
tests_doubles_hiprtc_la_SOURCES = tests/doubles/hip/compiler.c
tests_doubles_hiprtc_la_LDFLAGS = $(double_ldflags) -Wl,tests/doubles/.libs/hip.so
tests_doubles_hiprtc_la_DEPENDENCIES = tests/doubles/hip.la

# It holds weir's own objects, so that the linker can put its allocator under them.
tests_doubles_weir_strict_SOURCES = \
	tests/doubles/suite/allocator.c \
	tests/doubles/suite/allocator.h \
	tests/doubles/suite/amd_image.c \
	tests/doubles/suite/double.c \
	tests/doubles/suite/double.h \
	tests/doubles/suite/failure.c \
	tests/doubles/suite/module.c \
	tests/doubles/suite/neighbour.c \
	tests/doubles/suite/peer.c \
	tests/doubles/suite/scenario.c \
	tests/doubles/suite/scenario.h \
	tests/doubles/suite/start.c \
	tests/doubles/suite/trap.c \
	tests/doubles/suite/trap_graph.c \
	tests/support/main.c
tests_doubles_weir_strict_CFLAGS = $(AM_CFLAGS) $(CHECK_CFLAGS)
tests_doubles_weir_strict_LDADD = tests/libharness.la libweir_core.la $(CHECK_LIBS) -lm
tests_doubles_weir_strict_LDFLAGS = \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc,--wrap=posix_memalign \
	-Wl,--wrap=free,--wrap=strdup,--wrap=strndup,--wrap=vasprintf,--wrap=open_memstream \
	-Wl,--wrap=tsearch,--wrap=mmap,--wrap=munmap,--wrap=pthread_create,--wrap=wr_stack_from

if WEIR_TESTS
check_PROGRAMS += tests/doubles/weir-strict
TESTS += tests/doubles/doubles.tap
# On HIP's NVIDIA platform everything is linked to the real driver.
if !WEIR_HIP_NVIDIA
if WEIR_WITH_CUDA
check_LTLIBRARIES += tests/doubles/cuda.la
tests_doubles_weir_strict_SOURCES += tests/doubles/suite/trap_cuda.c
endif
if WEIR_WITH_HIP
check_LTLIBRARIES += tests/doubles/hip.la tests/doubles/hiprtc.la
tests_doubles_weir_strict_SOURCES += tests/doubles/suite/trap_hip.c
endif
endif
endif

dist_doc_DATA += docs/backends.md
EXTRA_DIST += tests/doubles/doubles.tap tests/doubles/run
