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
	include/weir/copy.h \
	include/weir/kernel.h \
	include/weir/check.h
api_headers = $(addprefix $(srcdir)/,include/weir.h $(topic_headers))

include_HEADERS += include/weir.h
weirinclude_HEADERS += $(topic_headers) include/weir/vendor.h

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
