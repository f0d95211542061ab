/* The double that stands in for the backend under test (NEEDS_DOUBLE). */
#ifndef WEIR_DOUBLES_SUITE_DOUBLE_H
#define WEIR_DOUBLES_SUITE_DOUBLE_H

#include "tests/doubles/control.h"
#include "tests/support/harness.h"

#define NEEDS_CUDA_DOUBLE (NEEDS_DOUBLE | NEEDS_CUDA)
#define NEEDS_HIP_DOUBLE (NEEDS_DOUBLE | NEEDS_HIP)

/* The same numbers in CUDA and HIP. */
enum { VENDOR_INVALID_VALUE = 1, VENDOR_OUT_OF_MEMORY = 2, VENDOR_UNKNOWN = 999 };

/* These load the double, and start neither it nor weir. */
struct double_control *test_double(void);
void *test_double_symbol(const char *name); /* NULL if there is none */

/* The double's function, with the type and the versioned name that the vendor's header gives. */
#define VENDOR_QUOTE(name) #name
#define VENDOR(name) ((__typeof__(name) *)test_double_symbol(VENDOR_QUOTE(name)))

/* Makes the next call whose name starts with `prefix` fail. */
void test_double_fail(const char *prefix, int code);
/* `fn` runs in a child, which must end in a trap whose text has `part`. */
void test_expect_trap(void (*fn)(void *data), const char *part);
void test_expect_exit(void (*fn)(void *data), void *data);

/* An image for the vendor's linker that holds `words`; valid until the next call but one. */
weir_image test_relocatable_image(const char *words);

#endif
