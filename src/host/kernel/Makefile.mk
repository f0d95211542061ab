host_kernel_texts = \
	src/host/kernel/abi.h \
	src/host/kernel/compile/prelude/atomics.hpp \
	src/host/kernel/compile/prelude/extras.hpp \
	src/host/kernel/compile/prelude/intrinsics.hpp \
	src/host/kernel/compile/prelude/language.hpp \
	src/host/kernel/compile/prelude/maths.hpp \
	src/host/kernel/compile/prelude/support.hpp \
	src/host/kernel/compile/prelude/sync.hpp \
	src/host/kernel/compile/prelude/vectors.hpp
EXTRA_DIST += $(host_kernel_texts)
dist_doc_DATA += docs/host-kernels.md

if WEIR_WITH_HOST
embedded += $(host_kernel_texts:=.inc)
libweir_core_la_SOURCES += \
	src/host/kernel/abi.h \
	src/host/kernel/elf_file.c \
	src/host/kernel/elf_file.h \
	src/host/kernel/image.c \
	src/host/kernel/image.h \
	src/host/kernel/kernels.c \
	src/host/kernel/kernels.h \
	src/host/kernel/module.c \
	src/host/kernel/module.h \
	src/host/kernel/scratch.c \
	src/host/kernel/scratch.h \
	src/host/kernel/compile/build.c \
	src/host/kernel/compile/build.h \
	src/host/kernel/compile/compiler.c \
	src/host/kernel/compile/compiler.h \
	src/host/kernel/compile/object.c \
	src/host/kernel/compile/object.h \
	src/host/kernel/compile/prelude.c \
	src/host/kernel/compile/prelude.h \
	src/host/kernel/compile/rewrite.c \
	src/host/kernel/compile/rewrite.h \
	src/host/kernel/compile/tokens.c \
	src/host/kernel/compile/tokens.h \
	src/host/kernel/compile/translate.c \
	src/host/kernel/compile/translate.h \
	src/host/kernel/compile/unsupported.c \
	src/host/kernel/compile/unsupported.h \
	src/host/kernel/run/crew.c \
	src/host/kernel/run/crew.h \
	src/host/kernel/run/fiber.c \
	src/host/kernel/run/fiber.h \
	src/host/kernel/run/footprint.c \
	src/host/kernel/run/footprint.h \
	src/host/kernel/run/grid.c \
	src/host/kernel/run/grid.h \
	src/host/kernel/run/heap.c \
	src/host/kernel/run/heap.h \
	src/host/kernel/run/launch.c \
	src/host/kernel/run/launch.h \
	src/host/kernel/run/probe.c \
	src/host/kernel/run/probe.h \
	src/host/kernel/run/runner.c \
	src/host/kernel/run/runner.h \
	src/host/kernel/run/schedule.c \
	src/host/kernel/run/schedule.h \
	src/host/kernel/run/services.c \
	src/host/kernel/run/services.h

tests_weir_unit_SOURCES += \
	tests/unit/host_kernel_fiber.c \
	tests/unit/host_kernel_image.c \
	tests/unit/host_kernel_observe.c \
	tests/unit/host_kernel_rewrite.c

if WEIR_FUZZERS
fuzz_programs += tests/fuzz/host_image tests/fuzz/host_rewrite
tests_fuzz_host_image_LDADD = libweir_core.la
tests_fuzz_host_image_LDFLAGS = $(FUZZ_LDFLAGS)
tests_fuzz_host_rewrite_LDADD = libweir_core.la
tests_fuzz_host_rewrite_LDFLAGS = $(FUZZ_LDFLAGS)
endif
endif

host_kernel_test_sources = \
	tests/suite/host_kernel/arithmetic.cu \
	tests/suite/host_kernel/declarations.cu \
	tests/suite/host_kernel/expect.cuh \
	tests/suite/host_kernel/warps.cu
EXTRA_DIST += $(host_kernel_test_sources) tests/fuzz/seeds/host_image tests/fuzz/seeds/host_rewrite
bundle_files += $(host_kernel_test_sources)
tests_weir_test_SOURCES += \
	tests/suite/host_kernel_compile.c \
	tests/suite/host_kernel_language.c \
	tests/suite/host_kernel_run.c
