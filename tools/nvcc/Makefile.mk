EXTRA_DIST += build-aux/link-toolkit examples/unported.cu tests/nvcc
toolkitdir = $(libdir)/weir/toolkit
runtimeincludedir = $(weirincludedir)/toolkit
nvcc_macros = -DWEIR_TOOLKIT_FROM_BIN='"$(shell realpath -ms --relative-to=$(bindir) $(toolkitdir))"' \
	-DWEIR_CHECK_CFLAGS='$(call as_strings,$(check_cflags))' \
	-DWEIR_CHECK_LIBS='$(call as_strings,$(check_libs))'
comma = ,
as_strings = "$(subst $() ,"$(comma)",$(strip $1))"
tidy_flags += $(nvcc_macros)

if WEIR_WITH_HOST
bin_PROGRAMS += tools/weir-nvcc
tools_weir_nvcc_SOURCES = \
	tools/nvcc/compile.c tools/nvcc/compile.h \
	tools/nvcc/device.c tools/nvcc/device.h \
	tools/nvcc/libraries.c tools/nvcc/libraries.h \
	tools/nvcc/link.c tools/nvcc/link.h \
	tools/nvcc/main.c \
	tools/nvcc/options.c tools/nvcc/options.h \
	tools/nvcc/run.c tools/nvcc/run.h \
	tools/nvcc/source.c tools/nvcc/source.h \
	tools/nvcc/split.c tools/nvcc/split.h \
	tools/nvcc/splitter.c tools/nvcc/splitter.h \
	tools/nvcc/syntax.c tools/nvcc/syntax.h \
	tools/nvcc/variables.c tools/nvcc/variables.h \
	tools/weir-cc-files.c
tools_weir_nvcc_CPPFLAGS = $(AM_CPPFLAGS) $(nvcc_macros)
tools_weir_nvcc_LDADD = libweir_core.la

dist_man_MANS += docs/man/weir-nvcc.1
TESTS += tests/nvcc/nvcc.tap

noinst_DATA += toolkit.stamp
toolkit.stamp: build-aux/link-toolkit tools/weir-nvcc$(EXEEXT) $(lib_LTLIBRARIES) $(lib_LIBRARIES) \
		$(runtime_headers)
	$(AM_V_GEN)$(srcdir)/build-aux/link-toolkit toolkit tools/weir-nvcc $(srcdir)/include \
	    $(srcdir)/include/toolkit .libs libweir-check.a && touch $@

# A hook has a make of its own, so prerequisites would be installed twice, and under -j at once.
install-exec-hook: install-toolkit
endif
uninstall-local: uninstall-toolkit
clean-local: clean-toolkit

install-toolkit:
	for name in $(runtime_header_names); do \
	    $(MKDIR_P) "$$(dirname '$(DESTDIR)$(runtimeincludedir)/'$$name)" && \
	    $(INSTALL_DATA) $(srcdir)/include/toolkit/$$name '$(DESTDIR)$(runtimeincludedir)/'$$name || exit; \
	done
	ln -sf weir-nvcc '$(DESTDIR)$(bindir)/weir-hipcc'
	$(srcdir)/build-aux/link-toolkit '$(DESTDIR)$(toolkitdir)' '$(DESTDIR)$(bindir)/weir-nvcc' \
	    '$(DESTDIR)$(includedir)' '$(DESTDIR)$(runtimeincludedir)' '$(DESTDIR)$(libdir)' \
	    '$(DESTDIR)$(libdir)/libweir-check.a'

uninstall-toolkit:
	rm -rf '$(DESTDIR)$(toolkitdir)' '$(DESTDIR)$(runtimeincludedir)' '$(DESTDIR)$(bindir)/weir-hipcc'

clean-toolkit:
	rm -rf toolkit toolkit.stamp
.PHONY: install-toolkit uninstall-toolkit clean-toolkit
