# Running what the topics registered: make check, make bench and make check-bundle.
#
#   make check [SUITES='NAME...']      make bench [SUITES='NAME...'] [CSV=FILE]
#   make check-bundle [BUNDLE=FOLDER]  make tidy [FILES='SOURCE...']

TEST_EXTENSIONS = .sh .tap
SH_LOG_COMPILER = bash
TAP_LOG_COMPILER = bash
TAP_LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(srcdir)/build-aux/tap-driver.sh --comments
AM_TESTS_ENVIRONMENT = export WEIR_BUILDDIR='$(abs_builddir)' WEIR_SRCDIR='$(abs_srcdir)' \
	WEIR_BACKENDS='$(WEIR_BACKENDS_BUILT)' MPIEXEC='$(MPIEXEC)' CC='$(CC)' CXX='$(CXX)' \
	FC='$(FC)' SUITES='$(SUITES)' WEIR_CACHE_DIR="$${WEIR_CACHE_DIR:-$(abs_builddir)/check-cache}";

if WEIR_TESTS
suite_programs = tests/weir-test tests/weir-unit
endif

noinst_DATA += checks.list
checks.list: Makefile
	$(AM_V_GEN){ \
		echo 'version $(VERSION)'; \
		echo 'backends $(WEIR_BACKENDS_BUILT)'; \
		echo "configured $$(./config.status --config)"; \
		echo 'check $(if $(suite_programs),yes,no)'; \
		for file in $(example_tests); do echo "examples $$file"; done; \
		for file in $(bench_programs) $(bench_scripts); do echo "bench $$file"; done; \
	} >$@

.PHONY: check-programs bench-programs bench check-bundle tidy
check-programs: all
	$(AM_V_at)$(MAKE) $(AM_MAKEFLAGS) checks.list $(check_LTLIBRARIES) $(check_PROGRAMS) $(check_DATA)

bench-programs: all
	$(AM_V_at)$(MAKE) $(AM_MAKEFLAGS) checks.list $(bench_programs)

bench: bench-programs
	@$(AM_TESTS_ENVIRONMENT) set -f; \
		$(srcdir)/build-aux/run-checks --logs=bench-logs --csv='$(CSV)' bench $(SUITES)

BUNDLE = weir-bundle
bundled = checks.list libweir.la $(bin_PROGRAMS) $(suite_programs) $(example_programs) \
	$(example_tests) $(bench_programs) $(bench_scripts) $(bundle_files)
check-bundle: all
	@test -n '$(suite_programs)' || { echo 'The bundle needs Check: see configure.' >&2; exit 1; }
	$(AM_V_at)$(MAKE) $(AM_MAKEFLAGS) $(bundled)
	$(AM_V_at)$(srcdir)/build-aux/make-bundle '$(BUNDLE)' $(srcdir) $(bundled)

c_sources = $(shell cd $(srcdir) && find bench examples src tests tools -name '*.c' | sort)
if WEIR_HIP_NVIDIA
FILES = $(c_sources)
else
FILES = $(filter-out src/hip/%_nvidia.c,$(c_sources))
endif
tidy_targets = $(FILES:%=tidy/%)
tidy: $(BUILT_SOURCES)
	$(AM_V_at)$(MAKE) $(AM_MAKEFLAGS) --no-print-directory -k $(tidy_targets)
tidy/%:
	@clang-tidy --quiet $(srcdir)/$* -- -std=c11 -fno-caret-diagnostics $(DEFS) $(AM_CPPFLAGS) \
		$(CPPFLAGS) $(CHECK_CFLAGS) $(MPI_CFLAGS) $(tidy_flags)

.PHONY: clean-check-output
clean-local: clean-check-output
clean-check-output:
	rm -rf bench-logs check-cache check-logs weir-bundle

CLEANFILES += checks.list
EXTRA_DIST += build-aux/check-layers.py build-aux/embed build-aux/make-bundle build-aux/run-checks $(example_tests) \
	$(bench_scripts)
