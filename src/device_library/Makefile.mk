device_library = \
	src/device_library/amd/as_nvcc.hpp \
	src/device_library/amd/limits.hpp \
	src/device_library/amd/overloads.hpp \
	src/device_library/amd/prelude.hpp \
	src/device_library/amd/type_traits.hpp \
	src/device_library/amd/utility.hpp \
	src/device_library/common/bfloat16.hpp \
	src/device_library/common/cooperative_groups.hpp \
	src/device_library/common/cuda_intrinsics.hpp \
	src/device_library/common/half.hpp \
	src/device_library/common/language.hpp \
	src/device_library/common/math_constants.hpp \
	src/device_library/common/rounding.hpp \
	src/device_library/common/runtime_types.hpp \
	src/device_library/common/small_float.hpp \
	src/device_library/common/std.hpp \
	src/device_library/common/vector_operators.hpp \
	src/device_library/gpu/algorithm.hpp \
	src/device_library/gpu/c_library.hpp \
	src/device_library/gpu/c_types.hpp \
	src/device_library/gpu/long_int64.hpp \
	src/device_library/gpu/system_library.hpp \
	src/device_library/host/abi.h \
	src/device_library/host/as_nvcc.hpp \
	src/device_library/host/atomics.hpp \
	src/device_library/host/extras.hpp \
	src/device_library/host/intrinsics.hpp \
	src/device_library/host/kernel.hpp \
	src/device_library/host/language.hpp \
	src/device_library/host/lockstep.hpp \
	src/device_library/host/maths.hpp \
	src/device_library/host/prelude.hpp \
	src/device_library/host/support.hpp \
	src/device_library/host/sync.hpp \
	src/device_library/host/vectors.hpp \
	src/device_library/nvidia/prelude.hpp
EXTRA_DIST += $(device_library) build-aux/embed-tree
embedded += src/device_library/tree.inc
src/device_library/tree.inc: $(device_library) include/weir/types.h build-aux/embed-tree Makefile
	$(AM_V_GEN)$(SHELL) $(srcdir)/build-aux/embed-tree $@ $(srcdir)/src/device_library \
		$(device_library:src/device_library/%=%) ../../include/weir/types.h
