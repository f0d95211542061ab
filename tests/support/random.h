/* Seeded random numbers, the same on every machine, for tests and benchmarks. */
#ifndef WEIR_TESTS_RANDOM_H
#define WEIR_TESTS_RANDOM_H

#include <stddef.h>
#include <stdint.h>

struct test_random {
    uint64_t state;
};

struct test_random test_random_seed(uint64_t seed); /* mixed with WEIR_TEST_SEED */
uint64_t test_random_next(struct test_random *random);
size_t test_random_below(struct test_random *random, size_t bound);
/* From `low` to `high` inclusive, each power of two as likely as the next. `low` is at least 1. */
size_t test_random_size(struct test_random *random, size_t low, size_t high);
void test_random_fill(struct test_random *random, void *bytes, size_t size);

#endif
