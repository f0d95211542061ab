libweir_core_la_SOURCES += \
	src/common/copy/arena.c src/common/copy/arena.h \
	src/common/copy/batch.c \
	src/common/copy/builtin.c src/common/copy/builtin.h \
	src/common/copy/bundle.c src/common/copy/bundle.h \
	src/common/copy/copier.h \
	src/common/copy/copy.c \
	src/common/copy/cpu.c src/common/copy/cpu.h \
	src/common/copy/crew.c src/common/copy/crew.h \
	src/common/copy/fill.c \
	src/common/copy/hops.c \
	src/common/copy/kernel_args.h \
	src/common/copy/lane.c src/common/copy/lane.h \
	src/common/copy/launch.c src/common/copy/launch.h \
	src/common/copy/part.c \
	src/common/copy/pattern.c src/common/copy/pattern.h \
	src/common/copy/plan.c src/common/copy/plan.h \
	src/common/copy/request.c src/common/copy/request.h \
	src/common/copy/route.c src/common/copy/route.h \
	src/common/copy/route_fill.c \
	src/common/copy/shape.c src/common/copy/shape.h \
	src/common/copy/staged.c \
	src/common/copy/upload.c \
	src/common/copy/vendor.c src/common/copy/vendor.h

embedded += src/common/copy/kernel_args.h.inc src/common/copy/kernels.cu.inc
EXTRA_DIST += src/common/copy/kernels.cu

# The PTX is for the compiler's default GPU, an old one; the driver compiles it for the GPU at hand.
copy_ptx = src/common/copy/kernels.ptx
copy_kernel_files = $(srcdir)/src/common/copy/kernel_args.h $(srcdir)/src/common/copy/kernels.cu
CLEANFILES += $(copy_ptx)
if WEIR_WITH_CUDA
if WEIR_HAVE_NVCC
embedded += $(copy_ptx).inc
libweir_core_la_CFLAGS += -DWR_BUILTIN_PTX
$(copy_ptx): $(copy_kernel_files)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(NVCC) -std=c++17 -ptx -Wno-deprecated-gpu-targets \
		-allow-unsupported-compiler -o $@ $(srcdir)/src/common/copy/kernels.cu
else
if WEIR_HAVE_NVRTC
embedded += $(copy_ptx).inc
libweir_core_la_CFLAGS += -DWR_BUILTIN_PTX
noinst_PROGRAMS += src/common/copy/make-ptx
src_common_copy_make_ptx_SOURCES = src/common/copy/make_ptx.c
src_common_copy_make_ptx_LDADD = $(NVRTC_LIBS)
$(copy_ptx): $(copy_kernel_files) src/common/copy/make-ptx$(EXEEXT)
	$(AM_V_GEN)src/common/copy/make-ptx$(EXEEXT) $(copy_kernel_files) $@
endif
endif
endif
