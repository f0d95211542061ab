#include "common/copy/pattern.h"

#include <string.h>

void wr_pattern_set(wr_pattern *pattern, const void *bytes, size_t size)
{
    memcpy(pattern->bytes, bytes, size);
    pattern->size = memcmp(pattern->bytes, pattern->bytes + 1, size - 1) == 0 ? 1 : size;
}

void wr_pattern_repeat(const wr_pattern *pattern, size_t column, void *dst, size_t size)
{
    enum { CACHED_BYTES = 16384 };
    char *out = dst;

    if (pattern->size == 1) {
        memset(dst, pattern->bytes[0], size);
        return;
    }

    size_t phase = column % pattern->size;
    size_t done = wr_min(size, pattern->size);
    size_t head = wr_min(done, pattern->size - phase);
    memcpy(out, pattern->bytes + phase, head);
    memcpy(out + head, pattern->bytes, done - head);

    /* What is written doubles for as long as it stays in the cache, and is then repeated. */
    for (size_t step = done; done < size;) {
        memcpy(out + done, out, wr_min(step, size - done));
        done += step;
        if (step < CACHED_BYTES)
            step = done;
    }
}
