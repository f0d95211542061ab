# A benchmark joins bench_programs and sets NAME_LDADD = $(bench_ldadd).
EXTRA_LTLIBRARIES += bench/libharness.la
bench_libharness_la_SOURCES = bench/harness.c bench/harness.h bench/team.c \
	bench/copy_case.c bench/copy_case.h bench/halo.c bench/halo.h
bench_libharness_la_LIBADD = tests/libsupport.la
bench_ldadd = bench/libharness.la libweir.la

bench_programs += bench/overhead bench/pool bench/scaling
bench_overhead_LDADD = $(bench_ldadd)
bench_pool_SOURCES = bench/pool.c tests/support/pool_trace.c
bench_pool_LDADD = $(bench_ldadd)
bench_scaling_LDADD = $(bench_ldadd)
