libweir_core_la_SOURCES += \
	src/toolchain/archive.c \
	src/toolchain/archive.h \
	src/toolchain/bounds.h \
	src/toolchain/cache.c \
	src/toolchain/cache.h \
	src/toolchain/device_library.c \
	src/toolchain/device_library.h \
	src/toolchain/directives.c \
	src/toolchain/directives.h \
	src/toolchain/driver.c \
	src/toolchain/driver.h \
	src/toolchain/elf.c \
	src/toolchain/elf.h \
	src/toolchain/image.c \
	src/toolchain/image.h \
	src/toolchain/includes.c \
	src/toolchain/includes.h \
	src/toolchain/job.c \
	src/toolchain/job.h \
	src/toolchain/name.c \
	src/toolchain/name.h \
	src/toolchain/name_index.c \
	src/toolchain/name_index.h \
	src/toolchain/rtc.c \
	src/toolchain/rtc.h \
	src/toolchain/scratch.c \
	src/toolchain/scratch.h \
	src/toolchain/signatures.c \
	src/toolchain/signatures.h \
	src/toolchain/store.c \
	src/toolchain/store.h \
	src/toolchain/toolchain.c \
	src/toolchain/toolchain.h \
	src/toolchain/words.c \
	src/toolchain/words.h

nvidia_toolchain = \
	src/toolchain/nvidia/image.c \
	src/toolchain/nvidia/jit.c \
	src/toolchain/nvidia/nvidia.h \
	src/toolchain/nvidia/nvrtc.c
if WEIR_WITH_CUDA
libweir_core_la_SOURCES += $(nvidia_toolchain)
else
if WEIR_HIP_NVIDIA
libweir_core_la_SOURCES += $(nvidia_toolchain)
endif
endif

if WEIR_HIP_AMD
libweir_core_la_SOURCES += \
	src/toolchain/amd/amd.h \
	src/toolchain/amd/hiprtc.c \
	src/toolchain/amd/image.c
endif

if WEIR_WITH_HOST
libweir_core_la_SOURCES += \
	src/toolchain/host/build.c \
	src/toolchain/host/build.h \
	src/toolchain/host/compiler.c \
	src/toolchain/host/compiler.h \
	src/toolchain/host/identity.c \
	src/toolchain/host/identity.h \
	src/toolchain/host/image.c \
	src/toolchain/host/image.h \
	src/toolchain/host/lockstep.c \
	src/toolchain/host/lockstep.h \
	src/toolchain/host/object.c \
	src/toolchain/host/object.h \
	src/toolchain/host/profile.c \
	src/toolchain/host/profile.h \
	src/toolchain/host/reach.c \
	src/toolchain/host/reach.h \
	src/toolchain/host/rewrite.c \
	src/toolchain/host/rewrite.h \
	src/toolchain/host/statement.c \
	src/toolchain/host/statement.h \
	src/toolchain/host/tokens.c \
	src/toolchain/host/tokens.h \
	src/toolchain/host/translate.c \
	src/toolchain/host/translate.h \
	src/toolchain/host/unsupported.c \
	src/toolchain/host/unsupported.h
endif

bin_PROGRAMS += tools/weir-cc
tools_weir_cc_SOURCES = tools/weir-cc.c tools/weir-cc.h tools/weir-cc-command.c tools/weir-cc-files.c \
	tools/weir-cc-list.c tools/weir-cc-vendor.c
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
	tests/kernels/library/cuda_habits.cu \
	tests/kernels/library/groups.cu \
	tests/kernels/library/hip_habits.cu \
	tests/kernels/library/overloads.cu \
	tests/kernels/library/recorded.txt \
	tests/kernels/library/rounding.cu \
	tests/kernels/library/seeded.cuh \
	tests/kernels/library/small_floats.cu \
	tests/kernels/names.cu \
	tests/kernels/parameters.cu \
	tests/kernels/version1.img
EXTRA_DIST += $(kernel_test_files)
bundle_files += $(kernel_test_files) tools/weir-cc

check_PROGRAMS += tests/kernels/library/rows
bundle_files += tests/kernels/library/rows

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
	tests/suite/kernel_library.c \
	tests/suite/kernel_names.c \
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
	tests/unit/kernel_vendor.c \
	tests/unit/parallel.c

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
