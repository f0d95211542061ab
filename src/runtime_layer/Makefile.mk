runtime_header_names = $(shell cd $(srcdir)/include/toolkit && find . -name '*.h*' | cut -c 3-)
runtime_headers = $(addprefix include/toolkit/,$(runtime_header_names))
EXTRA_DIST += $(runtime_headers)
tidy/src/runtime_layer/%: tidy_flags += -I$(srcdir)/include/toolkit

if WEIR_WITH_HOST
lib_LTLIBRARIES += libweir-runtime.la
libweir_runtime_la_SOURCES = \
	src/runtime_layer/call.c \
	src/runtime_layer/capture.c \
	src/runtime_layer/capture.h \
	src/runtime_layer/copy.c \
	src/runtime_layer/device.c \
	src/runtime_layer/exports.c \
	src/runtime_layer/graph.c \
	src/runtime_layer/launch.c \
	src/runtime_layer/layer.h \
	src/runtime_layer/memory.c \
	src/runtime_layer/program.c \
	src/runtime_layer/registry.c \
	src/runtime_layer/registry.h \
	src/runtime_layer/reset.c \
	src/runtime_layer/stream.c
# Without the vendors' folders, whose headers have the same names.
libweir_runtime_la_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include/toolkit $(weir_includes)
libweir_runtime_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden
libweir_runtime_la_LIBADD = libweir.la
libweir_runtime_la_LDFLAGS = -version-info 0:0:0 -Wl,-z,nodelete -Wl,-rpath,'$$ORIGIN'
endif
