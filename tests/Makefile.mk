# What tests and benchmarks share: random numbers and the vendor's own calls. It needs no Check.
EXTRA_LTLIBRARIES += tests/libsupport.la
tests_libsupport_la_SOURCES = \
	tests/support/random.c \
	tests/support/random.h \
	tests/support/vendor.c \
	tests/support/vendor.h \
	tests/support/vendor_parts.h
if WEIR_WITH_CUDA
tests_libsupport_la_SOURCES += tests/support/vendor_cuda.c tests/support/vendor_nvrtc.c
else
if WEIR_HIP_NVIDIA
tests_libsupport_la_SOURCES += tests/support/vendor_nvrtc.c
endif
endif
if WEIR_WITH_HIP
tests_libsupport_la_SOURCES += tests/support/vendor_hip.c
endif

if WEIR_TESTS
check_PROGRAMS += tests/weir-test tests/weir-unit tests/plugin-host
bundle_files += tests/plugin-host
check_LTLIBRARIES += tests/libharness.la
endif

tests_libharness_la_SOURCES = \
	tests/support/files.c \
	tests/support/harness.c \
	tests/support/harness.h \
	tests/support/machine.c \
	tests/support/process.c \
	tests/support/runner.c \
	tests/support/runner.h
tests_libharness_la_CPPFLAGS = $(AM_CPPFLAGS) \
	-DTEST_SRCDIR='"$(abs_srcdir)"' -DTEST_BUILDDIR='"$(abs_builddir)"'
tests_libharness_la_CFLAGS = $(AM_CFLAGS) $(CHECK_CFLAGS)
tests_libharness_la_LIBADD = tests/libsupport.la

tests_weir_unit_SOURCES += tests/support/unit_main.c
tests_weir_unit_CFLAGS = $(AM_CFLAGS) $(CHECK_CFLAGS)
tests_weir_unit_LDADD = tests/libharness.la libweir_core.la $(CHECK_LIBS) -lm

tests_weir_test_CFLAGS = $(AM_CFLAGS) $(CHECK_CFLAGS)
tests_weir_test_LDADD = tests/libharness.la libweir.la $(CHECK_LIBS) -lm
tests_weir_test_SOURCES += \
	tests/support/allocations.c \
	tests/support/allocations.h \
	tests/support/every_call.c \
	tests/support/every_call.h \
	tests/support/main.c \
	tests/support/pool_trace.c \
	tests/support/pool_trace.h \
	tests/support/relay.c \
	tests/support/relay.h \
	tests/support/schedule.c \
	tests/support/schedule.h \
	tests/suite/bad_handle.c \
	tests/suite/bad_value.c \
	tests/suite/builtin_streams.c \
	tests/suite/callback.c \
	tests/suite/context.c \
	tests/suite/copy_busy.c \
	tests/suite/defer.c \
	tests/suite/device.c \
	tests/suite/device_fault.c \
	tests/suite/environment.c \
	tests/suite/event.c \
	tests/suite/footprint.c \
	tests/suite/graph.c \
	tests/suite/graph_native.c \
	tests/suite/graph_random.c \
	tests/suite/graph_refusal.c \
	tests/suite/graph_support.c \
	tests/suite/graph_support.h \
	tests/suite/graph_watch.c \
	tests/suite/lifetime.c \
	tests/suite/load.c \
	tests/suite/memory.c \
	tests/suite/null_stream.c \
	tests/suite/ordering.c \
	tests/suite/ownership.c \
	tests/suite/pointer.c \
	tests/suite/pool.c \
	tests/suite/pool_growth.c \
	tests/suite/pool_limit.c \
	tests/suite/pool_model.c \
	tests/suite/queue.c \
	tests/suite/share.c \
	tests/suite/shutdown.c \
	tests/suite/staging.c \
	tests/suite/status.c \
	tests/suite/stream.c \
	tests/suite/threads.c \
	tests/suite/upload.c \
	tests/suite/wrap.c

tests_plugin_host_SOURCES = tests/support/plugin_host.c
tests_plugin_host_LDADD =
EXTRA_tests_weir_test_DEPENDENCIES = tests/plugin-host$(EXEEXT)
