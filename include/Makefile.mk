topic_headers = \
	include/weir/base.h \
	include/weir/status.h \
	include/weir/library.h \
	include/weir/device.h \
	include/weir/stream.h \
	include/weir/queue.h \
	include/weir/event.h \
	include/weir/memory.h \
	include/weir/pool.h \
	include/weir/share.h \
	include/weir/copy.h \
	include/weir/kernel.h \
	include/weir/graph.h \
	include/weir/check.h
api_headers = $(addprefix $(srcdir)/,include/weir.h $(topic_headers))

include_HEADERS += include/weir.h
weirinclude_HEADERS += $(topic_headers) include/weir/launch.h include/weir/types.h \
	include/weir/vendor.h

# The Fortran module is installed as source, since compiled modules suit only one compiler.
nodist_include_HEADERS += include/weir.f90
CLEANFILES += include/weir.f90 weir.mod
EXTRA_DIST += include/api.awk include/fortran/generate.awk include/fortran/weir.f90.in

include/weir.f90: $(api_headers) include/api.awk include/fortran/generate.awk \
		include/fortran/weir.f90.in
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(AWK) -v template=$(srcdir)/include/fortran/weir.f90.in \
	    -f $(srcdir)/include/api.awk -f $(srcdir)/include/fortran/generate.awk \
	    $(api_headers) >$@.tmp && mv $@.tmp $@

TESTS += tests/interface/headers.sh tests/interface/vendor-hip.sh
EXTRA_DIST += tests/interface/headers.sh tests/interface/vendor-hip.sh tests/interface/vendor.cu

# These two need a device, so they run as the examples do.
example_tests += tests/interface/binding.sh tests/interface/vendor.sh

if WEIR_HAVE_FORTRAN
check_PROGRAMS += tests/interface/binding
bundle_files += tests/interface/binding
tests_interface_binding_SOURCES = tests/interface/binding.f90
nodist_tests_interface_binding_SOURCES = include/weir.f90
tests/interface/binding.$(OBJEXT): include/weir.$(OBJEXT)
CLEANFILES += binding_callbacks.mod
endif

if WEIR_HAVE_NVCC
check_PROGRAMS += tests/interface/vendor
bundle_files += tests/interface/vendor
tests_interface_vendor_SOURCES =
nodist_EXTRA_tests_interface_vendor_SOURCES = link-as.cxx
tests_interface_vendor_LDADD = tests/interface/vendor.o libweir.la $(CUDART_LIBS)
CLEANFILES += tests/interface/vendor.o

tests/interface/vendor.o: tests/interface/vendor.cu include/weir/vendor.h $(api_headers)
	$(nvcc_compile) -c -o $@ $<
endif
