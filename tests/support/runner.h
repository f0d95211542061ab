/* What the parts of the harness share. Tests include harness.h instead. */
#ifndef WEIR_TESTS_RUNNER_H
#define WEIR_TESTS_RUNNER_H

#include "harness.h"

#ifndef __has_feature
#define __has_feature(feature) 0 /* NOLINT: Clang's name, which GCC before 14 lacks */
#endif
#if defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
#define UNDER_TSAN 1
#else
#define UNDER_TSAN 0
#endif
#if UNDER_TSAN || defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define SANITIZED_HEAP 1
#else
#define SANITIZED_HEAP 0
#endif

enum { TEST_EXIT_SKIP = 77, TEST_EXIT_HARD_ERROR = 99 }; /* as Automake reads them */

int test_main(int argc, char **argv, bool needs_device);

/* Whether a variable is set to anything but one of weir's words for "off". */
bool test_variable_on(const char *name);

enum test_probe { TEST_PROBE_DEVICE, TEST_PROBE_NO_DEVICE, TEST_PROBE_BROKEN };

/* Fills test_machine. Without a device, `why` gets the reason. */
enum test_probe test_probe_machine(char *why, size_t why_size);
/* NULL if all are met. */
const char *test_unmet_need(unsigned needs);

const char *test_run_folder(void);
/* Whether this is the process that Check forked, rather than a child of the test. */
bool test_in_test_process(void);

#endif
