# What other projects find weir by, and the guard on its ABI.

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = packaging/weir.pc packaging/weir-check.pc

aclocaldir = $(datadir)/aclocal
dist_aclocal_DATA = packaging/weir.m4

# Made here, not by configure, which leaves ${prefix} unexpanded.
cmakedir = $(libdir)/cmake/weir
cmake_DATA = packaging/weir-config.cmake packaging/weir-config-version.cmake
$(cmake_DATA): %: %.in Makefile
	$(AM_V_GEN)sed -e 's|[@]cmakedir@|$(cmakedir)|; s|[@]bindir@|$(bindir)|' \
		-e 's|[@]libdir@|$(libdir)|; s|[@]includedir@|$(includedir)|; s|[@]LIBS@|$(LIBS)|' \
		-e '$(check_substitutions)' \
		-e 's|[@]backends@|$(WEIR_BACKENDS_BUILT)|; s|[@]version@|$(VERSION)|' $< >$@

.PHONY: abi-check abi-baseline
abi-check: libweir.la
	$(srcdir)/packaging/abi check .libs/libweir.so
abi-baseline: libweir.la
	$(srcdir)/packaging/abi record .libs/libweir.so

CLEANFILES += $(cmake_DATA)
EXTRA_DIST += packaging/abi packaging/weir.abi packaging/weir.constants packaging/weir.map \
	packaging/weir-config.cmake.in packaging/weir-config-version.cmake.in
