libweir_core_la_SOURCES += src/common/watch/checking.h
