device_library = \
	src/device_library/amd.cuh \
	src/device_library/gpu.cuh \
	src/device_library/host/abi.h \
	src/device_library/host/atomics.hpp \
	src/device_library/host/extras.hpp \
	src/device_library/host/intrinsics.hpp \
	src/device_library/host/language.hpp \
	src/device_library/host/maths.hpp \
	src/device_library/host/support.hpp \
	src/device_library/host/sync.hpp \
	src/device_library/host/vectors.hpp \
	src/device_library/math_constants.cuh \
	src/device_library/nvidia.cuh
embedded += $(device_library:=.inc)
EXTRA_DIST += $(device_library)
