#include "common/check/clock.h"

#include "common/check/heap.h"

enum { DIGIT_BITS = 3, WAYS = 1 << DIGIT_BITS };

struct wr_clock {
    size_t references;
    unsigned level; /* 0 for a leaf. A child may be any number of levels lower: its digits are 0 */
    bool absorbed;
    union {
        uint64_t times[WAYS];
        wr_clock *children[WAYS];
    };
};

static unsigned level_of(uint32_t sequence)
{
    unsigned level = 0;

    while ((sequence >>= DIGIT_BITS) != 0)
        level++;
    return level;
}

wr_clock *wr_clock_retain(wr_clock *clock)
{
    if (clock != NULL)
        clock->references++;
    return clock;
}

void wr_clock_release(wr_clock *clock)
{
    if (clock == NULL || --clock->references != 0)
        return;
    for (unsigned i = 0; clock->level != 0 && i < WAYS; i++)
        wr_clock_release(clock->children[i]);
    free(clock);
}

static void replace(wr_clock **clock, wr_clock *other)
{
    wr_clock *old = *clock;

    *clock = wr_clock_retain(other);
    wr_clock_release(old);
}

/* Makes `*link` a node of at least `level` that nobody else sees. NULL if there is no memory. */
static wr_clock *own(wr_clock **link, unsigned level)
{
    if (*link != NULL && (*link)->absorbed)
        replace(link, NULL);

    wr_clock *old = *link;
    if (old != NULL && old->references == 1 && old->level >= level)
        return old;

    wr_clock *node = wr_check_alloc(sizeof(*node));
    if (node == NULL)
        return NULL;
    if (old == NULL || old->level < level) {
        *node = (wr_clock){.level = level};
        if (level != 0)
            node->children[0] = old;
    } else {
        *node = *old;
        for (unsigned i = 0; node->level != 0 && i < WAYS; i++)
            wr_clock_retain(node->children[i]);
        old->references--;
    }
    node->references = 1;
    *link = node;
    return node;
}

uint64_t wr_clock_get(const wr_clock *clock, uint32_t sequence)
{
    while (clock != NULL) {
        unsigned shift = clock->level * DIGIT_BITS;
        uint32_t digit = sequence >> shift;

        if (digit >= WAYS)
            break;
        if (clock->level == 0)
            return clock->times[digit];
        sequence -= digit << shift;
        clock = clock->children[digit];
    }
    return 0;
}

void wr_clock_advance(wr_clock **clock, uint32_t sequence, uint64_t time)
{
    if (wr_clock_get(*clock, sequence) >= time)
        return;
    for (wr_clock *node; (node = own(clock, level_of(sequence))) != NULL;) {
        unsigned shift = node->level * DIGIT_BITS;
        uint32_t digit = sequence >> shift;

        if (node->level == 0) {
            node->times[digit] = time;
            return;
        }
        sequence -= digit << shift;
        clock = &node->children[digit];
    }
}

static void join_leaves(wr_clock **clock, wr_clock *other)
{
    bool ahead = false, behind = false;

    for (unsigned i = 0; i < WAYS; i++) {
        ahead |= (*clock)->times[i] > other->times[i];
        behind |= (*clock)->times[i] < other->times[i];
    }
    if (!ahead) {
        replace(clock, other);
        return;
    }
    wr_clock *node = behind ? own(clock, 0) : NULL;
    for (unsigned i = 0; node != NULL && i < WAYS; i++)
        if (node->times[i] < other->times[i])
            node->times[i] = other->times[i];
}

static bool same_children(const wr_clock *a, const wr_clock *b)
{
    for (unsigned i = 0; i < WAYS; i++)
        if (a->children[i] != b->children[i])
            return false;
    return true;
}

void wr_clock_join(wr_clock **clock, wr_clock *other)
{
    if (other == NULL || other == *clock || other->absorbed)
        return;
    if (*clock == NULL || (*clock)->absorbed) {
        replace(clock, other);
        return;
    }
    if ((*clock)->level == 0 && other->level == 0) {
        join_leaves(clock, other);
        return;
    }

    wr_clock *node = own(clock, other->level);
    if (node == NULL)
        return;
    if (node->level > other->level) {
        wr_clock_join(&node->children[0], other);
        return;
    }
    for (unsigned i = 0; i < WAYS; i++)
        wr_clock_join(&node->children[i], other->children[i]);
    if (same_children(node, other))
        replace(clock, other);
}

static void absorb(wr_clock *clock, uint32_t first, void (*learn)(uint32_t sequence, uint64_t time))
{
    if (clock == NULL || clock->absorbed)
        return;
    clock->absorbed = true;
    for (uint32_t i = 0; i < WAYS; i++) {
        if (clock->level != 0)
            absorb(clock->children[i], first + (i << clock->level * DIGIT_BITS), learn);
        else if (clock->times[i] != 0)
            learn(first + i, clock->times[i]);
    }
}

void wr_clock_absorb(wr_clock *clock, void (*learn)(uint32_t sequence, uint64_t time))
{
    absorb(clock, 0, learn);
}
