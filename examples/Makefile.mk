example_programs += examples/histogram examples/queues examples/saxpy examples/tests/probe
example_tests += \
	examples/tests/heat3d.sh \
	examples/tests/histogram.sh \
	examples/tests/mix.sh \
	examples/tests/queues.sh \
	examples/tests/saxpy.sh \
	examples/tests/transpose.sh
example_helpers = examples/tests/common.bash examples/tests/mpi.bash
bench_scripts += examples/tests/heat3d-halos.sh
bundle_files += $(example_helpers)
TESTS += examples/tests/readme.sh
EXTRA_DIST += $(example_helpers) examples/tests/readme.sh examples/mix.cu

if WEIR_HAVE_MPI
example_programs += examples/heat3d/heat3d
examples_heat3d_heat3d_SOURCES = \
	examples/heat3d/fail.c examples/heat3d/fail.h \
	examples/heat3d/grid.c examples/heat3d/grid.h \
	examples/heat3d/halo.c examples/heat3d/halo.h \
	examples/heat3d/main.c \
	examples/heat3d/options.c examples/heat3d/options.h \
	examples/heat3d/slice.c examples/heat3d/slice.h \
	examples/heat3d/solver.c examples/heat3d/solver.h \
	examples/heat3d/wave.c examples/heat3d/wave.h
examples_heat3d_heat3d_CFLAGS = $(AM_CFLAGS) $(MPI_CFLAGS)
examples_heat3d_heat3d_LDADD = libweir.la $(MPI_LIBS) -lm
endif

if WEIR_HAVE_FORTRAN
example_programs += examples/transpose
examples_transpose_SOURCES = examples/transpose.f90
nodist_examples_transpose_SOURCES = include/weir.f90
examples/transpose.$(OBJEXT): include/weir.$(OBJEXT)
endif

if WEIR_HAVE_NVCC
if WEIR_HAVE_CUBLAS
example_programs += examples/mix
examples_mix_SOURCES =
nodist_EXTRA_examples_mix_SOURCES = link-as.cxx
examples_mix_LDADD = examples/mix.o libweir.la $(CUBLAS_LIBS) $(CUDART_LIBS)
CLEANFILES += examples/mix.o

examples/mix.o: examples/mix.cu include/weir/vendor.h $(api_headers)
	$(nvcc_compile) -c -o $@ $<
endif
endif
