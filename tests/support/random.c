#include "random.h"

#include <stdlib.h>
#include <string.h>

struct test_random test_random_seed(uint64_t seed)
{
    const char *variation = getenv("WEIR_TEST_SEED");
    struct test_random random = {seed ^ (variation ? strtoull(variation, NULL, 0) << 32 : 0)};

    random.state = test_random_next(&random);
    return random;
}

/* The SplitMix64 generator. */
uint64_t test_random_next(struct test_random *random)
{
    uint64_t bits = random->state += UINT64_C(0x9e3779b97f4a7c15);

    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

size_t test_random_below(struct test_random *random, size_t bound)
{
    return bound > 0 ? test_random_next(random) % bound : 0;
}

size_t test_random_size(struct test_random *random, size_t low, size_t high)
{
    size_t doublings = 0;

    while (low << doublings <= (high - 1) / 2)
        doublings++;
    size_t from = low << test_random_below(random, doublings + 1);
    size_t to = from > high / 2 ? high : from * 2;
    return from + test_random_below(random, to - from + 1);
}

void test_random_fill(struct test_random *random, void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t bits = test_random_next(random);
        memcpy((char *)bytes + done, &bits,
               size - done < sizeof(bits) ? size - done : sizeof(bits));
    }
}
