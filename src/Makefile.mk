libweir_core_la_SOURCES += \
	src/backends.c \
	src/layers.c \
	src/common/backend.h \
	src/common/command.h \
	src/common/graph_ops.h \
	src/common/kernel_ops.h \
	src/common/observer.h \
	src/common/base/array.h \
	src/common/base/bytes.h \
	src/common/base/digest.c \
	src/common/base/digest.h \
	src/common/base/env.c \
	src/common/base/env.h \
	src/common/base/error.c \
	src/common/base/error.h \
	src/common/base/extent.h \
	src/common/base/file.c \
	src/common/base/file.h \
	src/common/base/handle.c \
	src/common/base/handle.h \
	src/common/base/list.h \
	src/common/base/loader.c \
	src/common/base/loader.h \
	src/common/base/macros.h \
	src/common/base/poison.h \
	src/common/base/self.h \
	src/common/base/shape.c \
	src/common/base/shape.h \
	src/common/base/parallel.c \
	src/common/base/parallel.h \
	src/common/base/segment.c \
	src/common/base/segment.h \
	src/common/base/spin.h \
	src/common/base/text_buffer.c \
	src/common/base/text_buffer.h \
	src/common/base/thread.c \
	src/common/base/thread.h \
	src/common/base/uuid.c \
	src/common/base/uuid.h \
	src/common/memory/alloc.c \
	src/common/memory/alloc.h \
	src/common/memory/block.c \
	src/common/memory/block.h \
	src/common/memory/exports.c \
	src/common/memory/exports.h \
	src/common/memory/extent.c \
	src/common/memory/extent.h \
	src/common/memory/grow.c \
	src/common/memory/grow.h \
	src/common/memory/host_range.c \
	src/common/memory/index.c \
	src/common/memory/index.h \
	src/common/memory/pool.c \
	src/common/memory/pool.h \
	src/common/memory/pool_api.c \
	src/common/memory/private.h \
	src/common/memory/reclaim.c \
	src/common/memory/reclaim.h \
	src/common/memory/release.c \
	src/common/memory/release.h \
	src/common/memory/slab.c \
	src/common/memory/slab.h \
	src/common/memory/slab_map.h \
	src/common/memory/staging.c \
	src/common/memory/staging.h \
	src/common/graph/contents.c \
	src/common/graph/contents.h \
	src/common/graph/dot.c \
	src/common/graph/graph.c \
	src/common/graph/graph.h \
	src/common/graph/lower.c \
	src/common/graph/recording.c \
	src/common/graph/replay.c \
	src/common/graph/retire.c \
	src/common/share/import.c \
	src/common/share/share.c \
	src/common/share/share.h \
	src/common/runtime/call.h \
	src/common/runtime/device.c \
	src/common/runtime/device.h \
	src/common/runtime/device_api.c \
	src/common/runtime/life.c \
	src/common/runtime/life.h \
	src/common/runtime/log.c \
	src/common/runtime/layer.h \
	src/common/stream/busy.c \
	src/common/stream/capture.c \
	src/common/stream/capture.h \
	src/common/stream/defer.c \
	src/common/stream/divert.c \
	src/common/stream/drain.c \
	src/common/stream/enqueue.h \
	src/common/stream/event.c \
	src/common/stream/event.h \
	src/common/stream/find.c \
	src/common/stream/native_event.c \
	src/common/stream/native_event.h \
	src/common/stream/null.c \
	src/common/stream/op.h \
	src/common/stream/owner.c \
	src/common/stream/layer.c \
	src/common/stream/private.h \
	src/common/stream/progress.c \
	src/common/stream/progress.h \
	src/common/stream/queue.c \
	src/common/stream/stream.c \
	src/common/stream/stream.h \
	src/common/stream/stream_api.c \
	src/common/stream/submit.c \
	src/common/stream/sync.c \
	src/common/stream/watched.h \
	src/common/stream/watcher.h

if WEIR_WITH_CUDA
libweir_core_la_SOURCES += \
	src/cuda/backend.c \
	src/cuda/calls.h \
	src/cuda/context.c \
	src/cuda/device.c \
	src/cuda/driver.c \
	src/cuda/driver.h \
	src/cuda/graph.c \
	src/cuda/memory.c \
	src/cuda/module.c
endif

if WEIR_WITH_HIP
libweir_core_la_SOURCES += \
	src/hip/backend.c \
	src/hip/calls.h \
	src/hip/device.c \
	src/hip/graph.c \
	src/hip/memory.c \
	src/hip/module.c \
	src/hip/platform.h \
	src/hip/runtime.c \
	src/hip/runtime.h
if WEIR_HIP_NVIDIA
libweir_core_la_SOURCES += src/hip/nvidia_graphs.h src/hip/platform_nvidia.c
else
libweir_core_la_SOURCES += src/hip/platform_amd.c
endif
endif

if WEIR_WITH_HOST
libweir_core_la_SOURCES += \
	src/host/backend.c \
	src/host/device_limits.h \
	src/host/event.c \
	src/host/memory.c \
	src/host/memory.h \
	src/host/queue.c \
	src/host/queue.h \
	src/host/queue_private.h \
	src/host/share.c \
	src/host/work.c \
	src/host/workers.c
endif

bin_PROGRAMS += tools/weir-info
tools_weir_info_SOURCES = tools/report.c tools/report.h tools/weir-info.c
tools_weir_info_LDADD = libweir_core.la
tests_weir_test_SOURCES += tests/suite/weir_info.c
tests_weir_test_SOURCES += tests/suite/wait_chain.c
