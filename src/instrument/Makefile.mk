# weir-check: the program's own loads and stores, through the calls that compilers make for
# ThreadSanitizer. -Wp hides that option from the driver, which would link ThreadSanitizer itself.
check_flags = -g -fno-lto
check_cflags = $(check_flags) -Wp,-fsanitize=thread -U__SANITIZE_THREAD__ \
	-fno-builtin-memcpy -fno-builtin-memmove -fno-builtin-memset
check_fflags = $(check_flags) -fsanitize=thread
check_wraps = -Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset \
	-Wl,--wrap=__memcpy_chk,--wrap=__memmove_chk,--wrap=__memset_chk \
	-Wl,--wrap=pthread_create,--wrap=sem_post
check_libs = -lweir-check -lweir $(check_wraps)

# Static and hidden, so that each program or library has a copy which kernels' code cannot bind to.
lib_LIBRARIES += libweir-check.a
libweir_check_a_SOURCES = src/instrument/accesses.c src/instrument/atomics.c \
	src/instrument/threads.c src/instrument/wide_atomics.c src/instrument/atomics.h
libweir_check_a_CFLAGS = $(AM_CFLAGS) -fPIC -fvisibility=hidden -Wno-missing-prototypes
$(libweir_check_a_OBJECTS): override CFLAGS += -fno-sanitize=all -fno-lto

check_substitutions = s|[@]check_cflags@|$(check_cflags)|; s|[@]check_fflags@|$(check_fflags)|; \
	s|[@]check_wraps@|$(check_wraps)|

example_tests += tests/interface/host-code.sh
EXTRA_DIST += tests/interface/host_code.cc tests/interface/host_code.f90
