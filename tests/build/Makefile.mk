# Tests of the build itself. configure.tap takes a minute and a source tree that is not configured,
# so CI runs it, and `make check` does not.
TESTS += tests/build/suites.tap tests/build/bootstrap.tap tests/build/find-sdk.tap \
	tests/build/library.tap tests/build/run-checks.tap

installcheck-local:
	$(AM_TESTS_ENVIRONMENT) bash $(srcdir)/tests/build/installed.tap '$(libdir)' '$(datadir)'

EXTRA_DIST += \
	tests/build/bootstrap.tap \
	tests/build/configure.tap \
	tests/build/consumer/CMakeLists.txt \
	tests/build/consumer/Makefile.am \
	tests/build/consumer/configure.ac \
	tests/build/find-sdk.tap \
	tests/build/installed.tap \
	tests/build/library.tap \
	tests/build/mock-sdk.bash \
	tests/build/run-checks.tap \
	tests/build/suites.tap \
	tests/build/tap.bash
