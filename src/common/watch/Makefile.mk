libweir_core_la_SOURCES += \
	src/common/watch/check/block.c \
	src/common/watch/check/block.h \
	src/common/watch/check/checker.c \
	src/common/watch/check/checker.h \
	src/common/watch/check/clock.c \
	src/common/watch/check/clock.h \
	src/common/watch/check/copies.c \
	src/common/watch/check/declared.c \
	src/common/watch/check/finding.c \
	src/common/watch/check/finding.h \
	src/common/watch/check/heap.h \
	src/common/watch/check/history.c \
	src/common/watch/check/history.h \
	src/common/watch/check/launch.c \
	src/common/watch/check/lifetime.c \
	src/common/watch/check/lock.c \
	src/common/watch/check/lock.h \
	src/common/watch/check/mapping.c \
	src/common/watch/check/mapping.h \
	src/common/watch/check/order.c \
	src/common/watch/check/order.h \
	src/common/watch/check/pieces.c \
	src/common/watch/check/pieces.h \
	src/common/watch/check/private.h \
	src/common/watch/check/report.c \
	src/common/watch/check/report.h \
	src/common/watch/check/site.c \
	src/common/watch/check/site.h \
	src/common/watch/check/tree.c \
	src/common/watch/check/tree.h \
	src/common/watch/check_api.c \
	src/common/watch/checking.h \
	src/common/watch/profiler.h \
	src/common/watch/range_api.c \
	src/common/watch/text.c \
	src/common/watch/text.h \
	src/common/watch/trace/device_time.c \
	src/common/watch/trace/device_time.h \
	src/common/watch/trace/file.c \
	src/common/watch/trace/file.h \
	src/common/watch/trace/timeline.c \
	src/common/watch/trace/timeline.h \
	src/common/watch/trace/track.c \
	src/common/watch/trace/track.h \
	src/common/watch/watched.h \
	src/common/watch/watcher.c \
	src/profiler.c

tests_weir_test_SOURCES += \
	tests/suite/check_access.c \
	tests/suite/check_kernel.c \
	tests/suite/check_lifetime.c \
	tests/suite/check_load.c \
	tests/suite/check_model.c \
	tests/suite/check_order.c \
	tests/suite/check_report.c \
	tests/suite/check_support.c \
	tests/suite/check_support.h \
	tests/suite/copy_overlap.c \
	tests/suite/trace.c
tests_weir_unit_SOURCES += tests/unit/shape.c tests/unit/watch.c

bench_programs += bench/overlap bench/watch
bench_overlap_LDADD = $(bench_ldadd)
bench_watch_LDADD = $(bench_ldadd)

example_programs += examples/race
example_tests += examples/tests/race.sh

EXTRA_DIST += tests/suite/trace_events.py tests/support/nvtx_listener.c
bundle_files += docs/debugging.md tests/suite/trace_events.py

if WEIR_WITH_CUDA
check_DATA += tests/nvtx-listener.so
bundle_files += tests/nvtx-listener.so
CLEANFILES += tests/nvtx-listener.so
tests/nvtx-listener.so: tests/support/nvtx_listener.c
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && \
	$(CC) $(AM_CPPFLAGS) $(CPPFLAGS) $(CFLAGS) -fPIC -shared $(LDFLAGS) -o $@ $<
endif
