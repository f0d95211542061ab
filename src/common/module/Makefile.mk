libweir_core_la_SOURCES += \
	src/common/module/kernel.c \
	src/common/module/kernel.h \
	src/common/module/launch.c \
	src/common/module/module.c \
	src/common/module/program.c \
	src/common/module/program.h \
	src/common/module/symbol.c \
	src/common/module/symbol.h
