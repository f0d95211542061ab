libweir_core_la_SOURCES += \
	src/common/check/access.c \
	src/common/check/access.h \
	src/common/check/allocation.c \
	src/common/check/allocation.h \
	src/common/check/checker.c \
	src/common/check/checker.h \
	src/common/check/clock.c \
	src/common/check/clock.h \
	src/common/check/copies.c \
	src/common/check/declared.c \
	src/common/check/finding.c \
	src/common/check/finding.h \
	src/common/check/heap.c \
	src/common/check/heap.h \
	src/common/check/history.c \
	src/common/check/history.h \
	src/common/check/host_access.c \
	src/common/check/launch.c \
	src/common/check/lifetime.c \
	src/common/check/lock.c \
	src/common/check/mapping.c \
	src/common/check/mapping.h \
	src/common/check/new_memory.c \
	src/common/check/options.c \
	src/common/check/options.h \
	src/common/check/order.c \
	src/common/check/order.h \
	src/common/check/private.h \
	src/common/check/report.c \
	src/common/check/report.h \
	src/common/check/signal.c \
	src/common/check/site.c \
	src/common/check/site.h \
	src/common/check/stack.c \
	src/common/check/stack.h \
	src/common/check/tree.c \
	src/common/check/tree.h \
	src/common/trace/destination.c \
	src/common/trace/destination.h \
	src/common/trace/device_time.c \
	src/common/trace/device_time.h \
	src/common/trace/file.c \
	src/common/trace/file.h \
	src/common/trace/timeline.c \
	src/common/trace/timeline.h \
	src/common/trace/track.c \
	src/common/trace/track.h \
	src/common/watch/call_api.c \
	src/common/watch/check_api.c \
	src/common/watch/profiler.h \
	src/common/watch/range_api.c \
	src/common/watch/watcher.c \
	src/profiler.c

tests_weir_test_SOURCES += \
	tests/suite/check_access.c \
	tests/suite/check_graph.c \
	tests/suite/check_host.c \
	tests/suite/check_kernel.c \
	tests/suite/check_lifetime.c \
	tests/suite/check_load.c \
	tests/suite/check_model.c \
	tests/suite/check_options.c \
	tests/suite/check_order.c \
	tests/suite/check_report.c \
	tests/suite/check_support.c \
	tests/suite/check_support.h \
	tests/suite/copy_overlap.c \
	tests/suite/host_memory.c \
	tests/suite/trace.c \
	tests/suite/trace_file.c
tests_weir_unit_SOURCES += tests/unit/shape.c tests/unit/watch.c

bench_programs += bench/overlap bench/watch
bench_overlap_LDADD = $(bench_ldadd)
bench_watch_LDADD = $(bench_ldadd)

example_programs += examples/race
example_tests += examples/tests/race.sh

EXTRA_DIST += examples/bugs tests/suite/trace_events.py tests/support/nvtx_listener.c
bundle_files += docs/debugging.md tests/suite/trace_events.py

if WEIR_WITH_CUDA
check_DATA += tests/nvtx-listener.so
bundle_files += tests/nvtx-listener.so
CLEANFILES += tests/nvtx-listener.so
tests/nvtx-listener.so: tests/support/nvtx_listener.c
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && \
	$(CC) $(AM_CPPFLAGS) $(CPPFLAGS) $(CFLAGS) -fPIC -shared $(LDFLAGS) -o $@ $<
endif
