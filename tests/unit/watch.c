/* The checker's data structures against plain arrays, and the escaping of names. */
#include "tests/support/harness.h"

#include "common/base/text_buffer.h"
#include "common/check/clock.h"
#include "common/check/mapping.h"
#include "common/check/tree.h"

#include <sys/mman.h>

/* Few strides, so that two shapes often share them. */
static wr_shape random_shape(struct test_random *random)
{
    size_t width = 1 + test_random_below(random, 4), height = 1 + test_random_below(random, 8);
    size_t depth = 1 + test_random_below(random, 6), pitch = 4 + 2 * test_random_below(random, 6);
    size_t slice = test_random_below(random, 2) ? 120 : (height - 1) * pitch + width;
    uintptr_t start = test_random_below(random, 600);

    slice += test_random_below(random, 2) * test_random_below(random, 16);
    return wr_shape_make(start, width, pitch, height, slice, depth);
}

enum { NODES = 200 };

static wr_node nodes[NODES];

static bool note_node(wr_node *node, void *visited)
{
    ((bool *)visited)[node - nodes] = true;
    return false;
}

TEST(watch_tree, a_search_misses_no_shape_that_shares_a_byte, NEEDS_NOTHING)
{
    struct test_random random = test_random_seed(2);
    wr_shape shapes[NODES];
    wr_span common;

    for (int round = 0; round < 20000; round++) {
        size_t count = test_random_size(&random, 1, 12);
        wr_shape sought = random_shape(&random);
        bool visited[NODES] = {false};
        wr_tree tree = {NULL};

        for (size_t i = 0; i < count; i++) {
            shapes[i] = random_shape(&random);
            if (round % 2 != 0)
                shapes[i] = wr_shape_make(shapes[i].start, shapes[i].width, 120, 1 + i % 3, 0, 1);
            nodes[i] = (wr_node){.bytes = wr_bounds_of(&shapes[i])};
            wr_tree_insert(&tree, &nodes[i]);
        }
        wr_tree_search(&tree, &(wr_search){wr_bounds_of(&sought), UINT64_MAX, note_node, visited});
        for (size_t i = 0; i < count; i++)
            ASSERT(visited[i] || !wr_shapes_meet(&sought, &shapes[i], &common));
    }
}

enum { CLOCKS = 8, SEQUENCES = 700 };

static uint64_t host_knows[SEQUENCES];

static uint64_t later(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static void learn(uint32_t sequence, uint64_t time)
{
    host_knows[sequence] = later(host_knows[sequence], time);
}

TEST(watch_clock, shared_clocks_behave_like_arrays, NEEDS_NOTHING)
{
    static uint64_t model[CLOCKS][SEQUENCES], model_host[SEQUENCES];
    struct test_random random = test_random_seed(3);
    wr_clock *clocks[CLOCKS] = {NULL};

    for (uint64_t time = 1; time < 5000; time++) {
        size_t a = test_random_below(&random, CLOCKS), b = test_random_below(&random, CLOCKS);
        size_t choice = test_random_below(&random, 100);

        if (choice < 55) {
            uint32_t sequence = (uint32_t)test_random_size(&random, 1, SEQUENCES - 1);

            wr_clock_advance(&clocks[a], sequence, time);
            model[a][sequence] = time;
        } else if (choice < 85) {
            wr_clock_join(&clocks[a], clocks[b]);
            for (size_t sequence = 0; sequence < SEQUENCES; sequence++)
                model[a][sequence] = later(model[a][sequence], model[b][sequence]);
        } else if (choice < 98) {
            wr_clock_release(clocks[a]);
            clocks[a] = NULL;
            memset(model[a], 0, sizeof(model[a]));
        } else {
            wr_clock_absorb(clocks[a], learn);
            for (size_t sequence = 0; sequence < SEQUENCES; sequence++)
                model_host[sequence] = later(model_host[sequence], model[a][sequence]);
            ASSERT(memcmp(host_knows, model_host, sizeof(host_knows)) == 0);
        }
        for (uint32_t sequence = 0; sequence < SEQUENCES; sequence++)
            ASSERT_EQ(later(wr_clock_get(clocks[b], sequence), host_knows[sequence]),
                      later(model[b][sequence], host_knows[sequence]));
    }
    for (size_t i = 0; i < CLOCKS; i++)
        wr_clock_release(clocks[i]);
}

static bool count_node(wr_node *node, void *count)
{
    (void)node;
    ++*(size_t *)count;
    return false;
}

TEST(watch_tree, a_search_visits_exactly_the_overlapping_nodes, NEEDS_NOTHING)
{
    struct test_random random = test_random_seed(4);
    wr_tree tree = {NULL};

    memset(nodes, 0, sizeof(nodes));
    for (int round = 0; round < 20000; round++) {
        wr_node *node = &nodes[test_random_below(&random, NODES)];
        uintptr_t start = test_random_below(&random, 300);
        uintptr_t end = start + test_random_size(&random, 1, 100);
        uint64_t rank = test_random_below(&random, 20);
        size_t visited = 0, expected = 0;

        for (const wr_node *at = nodes; at < nodes + NODES; at++)
            expected += at->bytes.start < end && at->bytes.end > start && at->rank <= rank;
        wr_tree_search(
            &tree, &(wr_search){wr_bounds_flat(start, end - start), rank, count_node, &visited});
        ASSERT_EQ(visited, expected);
        if (node->bytes.end != 0) {
            ASSERT(wr_tree_find(&tree, node->bytes.start, node->rank) != NULL);
            wr_tree_remove(&tree, node);
            node->bytes.end = 0;
        } else {
            *node = (wr_node){.bytes = wr_bounds_flat(start, end - start), .rank = rank};
            wr_tree_insert(&tree, node);
        }
    }
}

TEST(watch_text, only_well_formed_characters_pass, NEEDS_NOTHING)
{
    static const char *const cases[][2] = {
        {"a\"\\\t\x7f", "a\\\"\\\\\\u0009\\u007f"},
        {"\xe2\x82\xac\xf0\x9f\x8c\x8a", "\xe2\x82\xac\xf0\x9f\x8c\x8a"},
        {"\xc0\xaf", "\\ufffd\\ufffd"},                       /* too long a form */
        {"\xed\xa0\x80", "\\ufffd\\ufffd\\ufffd"},            /* a surrogate */
        {"\xf4\x90\x80\x80", "\\ufffd\\ufffd\\ufffd\\ufffd"}, /* past U+10FFFF */
        {"\xe2\x82", "\\ufffd\\ufffd"}};                      /* cut short */

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char buffer[64];
        wr_text_buffer text = wr_text_in(buffer, sizeof(buffer));

        wr_text_add_name(&text, cases[i][0]);
        ck_assert_str_eq(buffer, cases[i][1]);
    }
}

static uintptr_t map_at(uintptr_t address, int flags)
{
    void *start = mmap((void *)address, MIB, PROT_READ, flags | MAP_ANONYMOUS, -1, 0);

    ASSERT(start != MAP_FAILED);
    return (uintptr_t)start;
}

static uint64_t pinned_mapping(uintptr_t address)
{
    return wr_mapping_of(address, WEIR_MEMORY_PINNED);
}

TEST(watch_mapping, a_shared_mapping_is_told_from_what_replaces_it, NEEDS_NOTHING)
{
    uintptr_t start = map_at(0, MAP_SHARED);
    uint64_t first = pinned_mapping(start);

    ASSERT(first != 0 && !wr_is_inaccessible(start));
    ASSERT_EQ(pinned_mapping(start + MIB - 1), first);
    ASSERT(pinned_mapping(start + MIB) != first);
    ASSERT(pinned_mapping(map_at(start, MAP_SHARED | MAP_FIXED)) != first);
    ASSERT_EQ(pinned_mapping(map_at(start, MAP_PRIVATE | MAP_FIXED)), 0);
    ASSERT(wr_mapping_of(start, WEIR_MEMORY_DEVICE) != 0);
    ASSERT_EQ(mprotect((void *)start, MIB, PROT_NONE), 0);
    ASSERT_EQ(wr_mapping_of(start, WEIR_MEMORY_DEVICE), 0);
    ASSERT(wr_is_inaccessible(start));
}
