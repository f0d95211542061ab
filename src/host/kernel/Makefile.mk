dist_doc_DATA += docs/host-kernels.md

if WEIR_WITH_HOST
libweir_core_la_SOURCES += \
	src/host/kernel/access_map.c \
	src/host/kernel/access_map.h \
	src/host/kernel/block_order.c \
	src/host/kernel/block_order.h \
	src/host/kernel/fiber.c \
	src/host/kernel/fiber.h \
	src/host/kernel/grid.c \
	src/host/kernel/grid.h \
	src/host/kernel/heap.c \
	src/host/kernel/heap.h \
	src/host/kernel/inspection.c \
	src/host/kernel/inspection.h \
	src/host/kernel/kernels.c \
	src/host/kernel/kernels.h \
	src/host/kernel/launch.c \
	src/host/kernel/launch.h \
	src/host/kernel/module.c \
	src/host/kernel/module.h \
	src/host/kernel/probe.c \
	src/host/kernel/probe.h \
	src/host/kernel/race.c \
	src/host/kernel/race.h \
	src/host/kernel/runner.c \
	src/host/kernel/runner.h \
	src/host/kernel/schedule.c \
	src/host/kernel/schedule.h \
	src/host/kernel/services.c \
	src/host/kernel/services.h \
	src/host/kernel/symbols.c \
	src/host/kernel/symbols.h

tests_weir_unit_SOURCES += \
	tests/unit/host_kernel_fiber.c \
	tests/unit/host_kernel_image.c \
	tests/unit/host_kernel_observe.c \
	tests/unit/host_kernel_rewrite.c

bench_programs += bench/host_kernel
bench_host_kernel_LDADD = $(bench_ldadd)

if WEIR_FUZZERS
fuzz_programs += tests/fuzz/host_image tests/fuzz/host_rewrite
tests_fuzz_host_image_LDADD = libweir_core.la
tests_fuzz_host_image_LDFLAGS = $(FUZZ_LDFLAGS)
tests_fuzz_host_rewrite_LDADD = libweir_core.la
tests_fuzz_host_rewrite_LDFLAGS = $(FUZZ_LDFLAGS)
endif
endif

host_kernel_test_sources = \
	tests/kernels/release-0.1.0-relocatable.img \
	tests/kernels/release-0.1.0.cu \
	tests/kernels/release-0.1.0.img \
	tests/suite/host_kernel/arithmetic.cu \
	tests/suite/host_kernel/declarations.cu \
	tests/suite/host_kernel/expect.cuh \
	tests/suite/host_kernel/flaws.cu \
	tests/suite/host_kernel/lockstep.cu \
	tests/suite/host_kernel/warps.cu
EXTRA_DIST += $(host_kernel_test_sources) tests/fuzz/seeds/host_image tests/fuzz/seeds/host_rewrite
bundle_files += $(host_kernel_test_sources)
tests_weir_test_SOURCES += \
	tests/suite/host_kernel_check.c \
	tests/suite/host_kernel_compile.c \
	tests/suite/host_kernel_language.c \
	tests/suite/host_kernel_run.c \
	tests/suite/host_kernel_stored.c
