# What other projects find weir by, and the guard on its ABI.

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = packaging/weir.pc packaging/weir-check.pc

aclocaldir = $(datadir)/aclocal
dist_aclocal_DATA = packaging/weir.m4

cmakedir = $(libdir)/cmake/weir
cmake_DATA = packaging/weir-config.cmake packaging/weir-config-version.cmake
dist_cmake_DATA = packaging/weir-kernels.cmake

# $(call relative,FROM,TO). An installation can be moved, so its files name each other this way. In
# /usr the paths stay plain, since pkg-config leaves out the system's folders only if it sees them.
relative = $(shell realpath -ms --relative-to='$1' '$2')
pc_prefix = $(or $(filter /usr,$(prefix)),$${pcfiledir}/$(call relative,$(pkgconfigdir),$(prefix)))

# Made here, not by configure, which leaves ${prefix} unexpanded.
$(pkgconfig_DATA) $(cmake_DATA): %: %.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed \
		$(foreach name,bindir libdir includedir cmakedir,-e 's|[@]$(name)@|$($(name))|' \
			-e 's|[@]$(name)_in_prefix@|$(call relative,$(prefix),$($(name)))|') \
		-e 's|[@]pc_prefix@|$(pc_prefix)|; s|[@]LIBS@|$(LIBS)|' \
		-e '$(check_substitutions)' \
		-e 's|[@]backends@|$(WEIR_BACKENDS_BUILT)|; s|[@]version@|$(VERSION)|' $< >$@

.PHONY: abi-check abi-baseline
abi-check: libweir.la
	$(srcdir)/packaging/abi check .libs/libweir.so
abi-baseline: libweir.la
	$(srcdir)/packaging/abi record .libs/libweir.so

CLEANFILES += $(pkgconfig_DATA) $(cmake_DATA)
EXTRA_DIST += packaging/abi packaging/weir.abi packaging/weir.constants packaging/weir.map \
	$(addsuffix .in,$(pkgconfig_DATA) $(cmake_DATA))
