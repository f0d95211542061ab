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
	src/common/kernel/store.h

kernel_preludes = src/common/kernel/standard.cuh src/cuda/prelude.cuh src/hip/prelude.cuh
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
