libweir_core_la_SOURCES += \
	src/common/kernel/archive.c \
	src/common/kernel/archive.h \
	src/common/kernel/bounds.h \
	src/common/kernel/bytes.h \
	src/common/kernel/cache.c \
	src/common/kernel/cache.h \
	src/common/kernel/digest.c \
	src/common/kernel/digest.h \
	src/common/kernel/directives.c \
	src/common/kernel/directives.h \
	src/common/kernel/elf_check.c \
	src/common/kernel/elf_check.h \
	src/common/kernel/file.c \
	src/common/kernel/file.h \
	src/common/kernel/image.c \
	src/common/kernel/image.h \
	src/common/kernel/includes.c \
	src/common/kernel/includes.h \
	src/common/kernel/job.c \
	src/common/kernel/job.h \
	src/common/kernel/kernel.c \
	src/common/kernel/kernel.h \
	src/common/kernel/launch.c \
	src/common/kernel/module.c \
	src/common/kernel/ops.h \
	src/common/kernel/program.c \
	src/common/kernel/program.h \
	src/common/kernel/rtc.c \
	src/common/kernel/rtc.h \
	src/common/kernel/store.c \
	src/common/kernel/store.h \
	src/common/kernel/symbol.c \
	src/common/kernel/symbol.h

kernel_preludes = \
	src/common/kernel/math_constants.cuh \
	src/common/kernel/standard.cuh \
	src/cuda/prelude.cuh \
	src/hip/prelude.cuh
embedded += $(kernel_preludes:=.inc)
EXTRA_DIST += $(kernel_preludes)

nvidia_toolchain = src/cuda/compiler.c src/cuda/image.c src/cuda/jit.c src/cuda/toolchain.h
if WEIR_WITH_CUDA
libweir_core_la_SOURCES += src/cuda/module.c $(nvidia_toolchain)
else
if WEIR_HIP_NVIDIA
libweir_core_la_SOURCES += $(nvidia_toolchain)
endif
endif
if WEIR_WITH_HIP
libweir_core_la_SOURCES += src/hip/module.c src/hip/toolchain.h
endif
if WEIR_HIP_AMD
libweir_core_la_SOURCES += src/hip/compiler.c src/hip/image.c
endif
if WEIR_HIP_NVIDIA
libweir_core_la_SOURCES += src/hip/nvidia.c
endif

bin_PROGRAMS += tools/weir-cc
tools_weir_cc_SOURCES = tools/weir-cc.c tools/weir-cc.h tools/weir-cc-command.c tools/weir-cc-files.c
tools_weir_cc_LDADD = libweir_core.la
dist_man_MANS += docs/man/weir-cc.1

kernel_test_files = \
	examples/kernels/matmul.cu \
	examples/kernels/reduce.cu \
	examples/kernels/scan.cu \
	examples/kernels/stencil.cu \
	examples/kernels/warp.cuh \
	tests/kernels/answer.cu \
	tests/kernels/headers.cu \
	tests/kernels/language.cu \
	tests/kernels/version1.img
EXTRA_DIST += $(kernel_test_files)
bundle_files += $(kernel_test_files) tools/weir-cc

# Machine code for one GPU and PTX for the rest. 7.5 is the oldest that every CUDA from 12 knows.
if WEIR_HAVE_NVCC
check_DATA += tests/kernels/answer.fatbin
bundle_files += tests/kernels/answer.fatbin
CLEANFILES += tests/kernels/answer.fatbin
tests/kernels/answer.fatbin: $(srcdir)/tests/kernels/answer.cu
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(NVCC) -fatbin -allow-unsupported-compiler \
		-gencode arch=compute_75,code=sm_75 -gencode arch=compute_75,code=compute_75 \
		-o $@ $(srcdir)/tests/kernels/answer.cu
endif

tests_weir_test_SOURCES += \
	tests/suite/cache.c \
	tests/suite/kernel_examples.c \
	tests/suite/kernel_language.c \
	tests/suite/kernel_launch.c \
	tests/suite/kernel_source.c \
	tests/suite/kernel_support.c \
	tests/suite/kernel_support.h \
	tests/suite/module.c \
	tests/suite/weir_cc.c
tests_weir_unit_SOURCES += \
	tests/suite/kernel_support.c \
	tests/unit/kernel_archive.c \
	tests/unit/kernel_cache.c \
	tests/unit/kernel_launch.c \
	tests/unit/kernel_vendor.c

bench_programs += bench/kernel_cache
bench_kernel_cache_LDADD = $(bench_ldadd)

if WEIR_FUZZERS
fuzz_programs += tests/fuzz/kernel_cache tests/fuzz/kernel_image tests/fuzz/kernel_source
endif
tests_fuzz_kernel_cache_LDADD = libweir_core.la
tests_fuzz_kernel_cache_LDFLAGS = $(FUZZ_LDFLAGS)
tests_fuzz_kernel_image_LDADD = libweir_core.la
tests_fuzz_kernel_image_LDFLAGS = $(FUZZ_LDFLAGS)
tests_fuzz_kernel_source_LDADD = libweir_core.la
tests_fuzz_kernel_source_LDFLAGS = $(FUZZ_LDFLAGS)
EXTRA_DIST += \
	tests/fuzz/seeds/kernel_cache \
	tests/fuzz/seeds/kernel_image \
	tests/fuzz/seeds/kernel_source
