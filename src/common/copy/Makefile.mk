libweir_core_la_SOURCES += \
	src/common/copy/arena.c src/common/copy/arena.h \
	src/common/copy/batch.c src/common/copy/batch.h \
	src/common/copy/builtin.c src/common/copy/builtin.h \
	src/common/copy/bundle.c src/common/copy/bundle.h \
	src/common/copy/copier.h \
	src/common/copy/copy.c \
	src/common/copy/cpu.c src/common/copy/cpu.h \
	src/common/copy/fill.c \
	src/common/copy/two_legs.c \
	src/common/copy/kernel_args.h \
	src/common/copy/detour.c src/common/copy/detour.h \
	src/common/copy/launch.c src/common/copy/launch.h \
	src/common/copy/layer.c \
	src/common/copy/pattern.c src/common/copy/pattern.h \
	src/common/copy/plan.c src/common/copy/plan.h \
	src/common/copy/repeat.c src/common/copy/repeat.h \
	src/common/copy/request.c src/common/copy/request.h \
	src/common/copy/route.c src/common/copy/route.h \
	src/common/copy/route_fill.c \
	src/common/copy/shape.c src/common/copy/shape.h \
	src/common/copy/staged.c \
	src/common/copy/table.c src/common/copy/table.h \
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

tests_weir_unit_SOURCES += tests/unit/copy_builtin.c tests/unit/copy_plan.c tests/unit/copy_shape.c
tests_weir_test_SOURCES += tests/suite/copy_model.c tests/suite/copy_model.h \
	tests/suite/copy_order.c tests/suite/copy_random.c tests/suite/copy_rules.c
EXTRA_DIST += tests/copy-kernels-amd.sh
if WEIR_HIP_AMD
TESTS += tests/copy-kernels-amd.sh
endif

bench_programs += bench/copy bench/copy_busy bench/copy_sweep bench/graph
bench_copy_SOURCES = bench/copy.c bench/copy_cub.h
bench_copy_CPPFLAGS = $(AM_CPPFLAGS)
bench_copy_LDADD = $(bench_ldadd)
bench_copy_busy_LDADD = $(bench_ldadd)
bench_graph_LDADD = $(bench_ldadd)
bench_copy_sweep_LDADD = $(bench_ldadd)
EXTRA_DIST += bench/copy_cub.cu bench/plot-copies
CLEANFILES += bench/copy_cub.o
if WEIR_HAVE_NVCC
if WEIR_HAVE_CUDART
bench_copy_CPPFLAGS += -DWEIR_BENCH_CUB
bench_copy_LDADD += bench/copy_cub.o $(CUDART_LIBS) -lstdc++
# CUB picks its tuning by the architecture that it was compiled for.
bench/copy_cub.o: bench/copy_cub.cu bench/copy_cub.h
	$(nvcc_compile) -std=c++17 -O2 -Wno-deprecated-gpu-targets \
		$(foreach n,75 80 90,-gencode arch=compute_$(n),code=compute_$(n)) -c -o $@ $<
endif
endif

dist_doc_DATA += docs/copies.md
