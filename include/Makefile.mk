include_HEADERS = include/weir.h

weir_topic_headers = \
	include/weir/base.h \
	include/weir/status.h \
	include/weir/library.h \
	include/weir/device.h \
	include/weir/stream.h \
	include/weir/queue.h \
	include/weir/event.h \
	include/weir/memory.h \
	include/weir/pool.h \
	include/weir/copy.h \
	include/weir/kernel.h \
	include/weir/check.h

pkginclude_HEADERS = $(weir_topic_headers)
