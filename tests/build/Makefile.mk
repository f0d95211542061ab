# Tests of the build itself. configure.tap takes a minute and a source tree that is not configured,
# and release.tap the git history, so CI runs those, and `make check` does not.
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
	tests/build/consumer/fortran/CMakeLists.txt \
	tests/build/consumer/fortran/program/CMakeLists.txt \
	tests/build/consumer/kernels/CMakeLists.txt \
	tests/build/consumer/kernels/answer.c \
	tests/build/consumer/kernels/the-answer.cu \
	tests/build/find-sdk.tap \
	tests/build/installed.tap \
	tests/build/library.tap \
	tests/build/mock-sdk.bash \
	tests/build/release.tap \
	tests/build/run-checks.tap \
	tests/build/suites.tap \
	tests/build/tap.bash
