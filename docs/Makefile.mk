manual_pages = $(patsubst $(srcdir)/%,%,$(wildcard $(srcdir)/docs/*.md $(srcdir)/docs/*.svg))
doc_DATA = $(manual_pages)
EXTRA_DIST += $(manual_pages) docs/man/functions.awk

# A page for each function, from its comment. The headers alone say which pages there are, so the
# folder is handled as a whole.
function_pages = docs/man/man3
noinst_DATA += $(function_pages).stamp

$(function_pages).stamp: $(api_headers) include/weir/vendor.h include/api.awk docs/man/functions.awk
	$(AM_V_GEN)rm -rf $(function_pages) && $(MKDIR_P) $(function_pages) && \
	$(AWK) -v dir=$(function_pages) -v version=$(VERSION) -f $(srcdir)/include/api.awk \
	    -f $(srcdir)/docs/man/functions.awk $(api_headers) $(srcdir)/include/weir/vendor.h && \
	touch $@

install-function-pages: $(function_pages).stamp
	$(MKDIR_P) '$(DESTDIR)$(mandir)/man3'
	$(INSTALL_DATA) $(function_pages)/*.3 '$(DESTDIR)$(mandir)/man3'

uninstall-function-pages: $(function_pages).stamp
	for page in $(function_pages)/*.3; do rm -f '$(DESTDIR)$(mandir)/man3/'"$${page##*/}"; done

dist-function-pages: $(function_pages).stamp
	$(MKDIR_P) '$(distdir)/$(function_pages)'
	cp $(function_pages)/*.3 '$(distdir)/$(function_pages)'

clean-function-pages:
	rm -rf $(function_pages) $(function_pages).stamp

install-data-local: install-function-pages
uninstall-local: uninstall-function-pages
dist-hook: dist-function-pages
clean-local: clean-function-pages
.PHONY: install-function-pages uninstall-function-pages dist-function-pages clean-function-pages

dist_man_MANS += docs/man/weir-info.1 docs/man/weir.7
TESTS += tests/interface/manual.sh
EXTRA_DIST += docs/man/rules.awk tests/interface/manual.sh
DISTCLEANFILES += docs/man/weir.7

docs/man/weir.7: docs/rules.md docs/man/rules.awk
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(AWK) -v version=$(VERSION) -f $(srcdir)/docs/man/rules.awk \
	    $(srcdir)/docs/rules.md >$@.tmp && mv $@.tmp $@
