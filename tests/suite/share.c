/* Device memory shared between processes (R14). */
#include "tests/support/harness.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* The other process, which is forked before either starts weir. */
static pid_t partner;
static int channel;

static void start_partner(void (*body)(void))
{
    int ends[2];

    ASSERT(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0);
    partner = fork();
    ASSERT(partner >= 0);
    channel = ends[partner == 0];
    close(ends[partner != 0]);
    if (partner == 0) {
        body();
        _exit(0);
    }
}

static int await_partner(void)
{
    int status = 0;

    ASSERT_EQ(waitpid(partner, &status, 0), partner);
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static void send_share(weir_share share)
{
    ASSERT_EQ(send(channel, &share, sizeof(share), MSG_NOSIGNAL), sizeof(share));
}

static weir_share receive_share(void)
{
    weir_share share;

    ASSERT_MSG(recv(channel, &share, sizeof(share), 0) == sizeof(share), "the partner has ended");
    return share;
}

/* Neither goes on before both have come here. */
static void meet(void)
{
    send_share((weir_share){{0}});
    (void)receive_share();
}

static weir_share exported(const void *ptr, size_t size)
{
    weir_share share;

    ASSERT_OK(weir_memory_export(ptr, size, &share));
    return share;
}

static char *imported(weir_share share)
{
    void *ptr = NULL;

    ASSERT_OK(weir_memory_import(0, &share, &ptr));
    return ptr;
}

static void assert_stale(weir_share share)
{
    void *ptr = NULL;

    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_memory_import, 0, &share, &ptr);
    ASSERT_MESSAGE("has been freed, or its process has ended");
    ASSERT(!ptr);
}

static char *filled_block(size_t size, int value)
{
    void *block = NULL;

    ASSERT_OK(weir_malloc_async(WEIR_MEMORY_DEVICE, size, NULL, &block));
    ASSERT_OK(weir_memset(block, value, size));
    return block;
}

static size_t reserved_after_trim(void)
{
    ASSERT_OK(weir_pool_trim(0, WEIR_MEMORY_DEVICE, 0));
    return test_pool_stat(0, WEIR_MEMORY_DEVICE, WEIR_POOL_RESERVED_BYTES);
}

enum { MARGIN = 333, RANGE = 1000, KINDS = 5 };

static void answer_ranges(void)
{
    char *ranges[KINDS];
    weir_pointer_info info;

    for (int i = 0; i < KINDS; i++) {
        ranges[i] = imported(receive_share());
        ASSERT_BYTES(ranges[i], i, RANGE);
        ASSERT_OK(weir_pointer_query(ranges[i] + 1, &info));
        ASSERT(info.kind == WEIR_MEMORY_DEVICE && info.base == ranges[i] && info.size == RANGE);
        ASSERT_REFUSED(WEIR_ERR_OUT_OF_BOUNDS, weir_memset, ranges[i], 0, RANGE + 1);
        ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_free, ranges[i]);
        ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_free_async, ranges[i], NULL);
        ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_memory_export, ranges[i], 1,
                       &(weir_share){{0}});
        ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_memory_close, ranges[i] + 1);
    }
    for (int i = 0; i < KINDS; i++) {
        ASSERT_OK(
            weir_memset_async(ranges[i], 100 + i, RANGE, test_stream(0, WEIR_STREAM_NONBLOCKING)));
        ASSERT_OK(weir_memory_close(ranges[i]));
        ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_memory_close, ranges[i]);
    }
}

TEST(share, another_process_reads_and_writes_any_range, NEEDS_NOTHING)
{
    const size_t size = RANGE + 2 * MARGIN;
    void *foreign = NULL;

    start_partner(answer_ranges);
    ASSERT_OK(weir_device_set(0));
    if (test_can(NEEDS_VENDOR))
        ASSERT_VENDOR_OK(test_vendor()->alloc(WEIR_MEMORY_DEVICE, size, &foreign));
    else
        foreign = test_alloc(0, WEIR_MEMORY_DEVICE, 5 * MIB + 1);
    char *blocks[KINDS] = {test_alloc(0, WEIR_MEMORY_DEVICE, size), filled_block(size, 0),
                           filled_block(size, 0), filled_block(5 * MIB, 0), foreign};

    for (int i = 0; i < KINDS; i++) {
        ASSERT_OK(weir_memset(blocks[i], i, size));
        send_share(exported(blocks[i] + MARGIN, RANGE));
    }
    ASSERT_EQ(await_partner(), 0);
    for (int i = 0; i < KINDS; i++) {
        ASSERT_BYTES(blocks[i], i, MARGIN);
        ASSERT_BYTES(blocks[i] + MARGIN, 100 + i, RANGE);
        ASSERT_BYTES(blocks[i] + MARGIN + RANGE, i, MARGIN);
        ASSERT_OK(weir_free(blocks[i]));
    }
    ASSERT_EQ(reserved_after_trim(), 0);
}

static void run_kernel_on_import(void)
{
    static const char source[] =
        "extern \"C\" __global__ void bump(unsigned char *p) { p[threadIdx.x]++; }";
    char *range = imported(receive_share());

    ASSERT_OK(weir_launch(test_kernel(0, source, "bump"), (weir_dim3){1, 1, 1},
                          (weir_dim3){64, 1, 1}, 0, (void *[]){&range}, NULL));
    ASSERT_OK(weir_shutdown()); /* which closes it */
}

TEST(share, kernels_reach_imported_memory, NEEDS_KERNELS)
{
    start_partner(run_kernel_on_import);
    char *block = filled_block(KIB, 1);
    send_share(exported(block + 64, 64));
    ASSERT_EQ(await_partner(), 0);
    ASSERT_BYTES(block + 64, 2, 64);
}

static void import_overlapping(void)
{
    weir_share low = receive_share();
    char *first = imported(low);
    char *high = imported(receive_share());

    ASSERT(imported(low) == first && high == first + 100);
    ASSERT_OK(weir_memset(first, 2, 200));
    ASSERT_OK(weir_memory_close(first));
    ASSERT_OK(weir_memset(first, 3, 200));
    ASSERT_OK(weir_memory_close(first));
    ASSERT_OK(weir_memset(high, 4, 200));
    ASSERT_REFUSED(WEIR_ERR_OUT_OF_BOUNDS, weir_memset, high, 4, 201);
    ASSERT_OK(weir_memory_close(high));
    ASSERT_BYTES(imported(low), 3, 100);
}

TEST(share, imports_are_counted_and_may_overlap, NEEDS_NOTHING)
{
    start_partner(import_overlapping);
    char *block = filled_block(KIB, 1);
    send_share(exported(block, 200));
    send_share(exported(block + 100, 200));
    ASSERT_EQ(await_partner(), 0);
    ASSERT_BYTES(block + 100, 4, 200);
}

TEST(share, the_exporter_imports_its_own_address, NEEDS_NOTHING)
{
    char *blocks[] = {filled_block(KIB, 1), test_alloc(0, WEIR_MEMORY_DEVICE, KIB)};

    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        weir_share share = exported(blocks[i] + 8, 8);

        ASSERT(imported(share) == blocks[i] + 8);
        ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_free, blocks[i]);
        ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_free_async, blocks[i], NULL);
        ASSERT_OK(weir_memory_close(blocks[i] + 8));
        ASSERT_OK(weir_memset(blocks[i], 2, KIB));
        ASSERT_OK(weir_free_async(blocks[i], NULL));
        assert_stale(share);
    }
    ASSERT(!imported(exported(NULL, 0)));
    ASSERT_OK(weir_memory_close(NULL));
}

TEST(share, only_plain_and_pool_device_memory_is_exported, NEEDS_NOTHING)
{
    char *block = filled_block(KIB, 1);
    weir_share share;

    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_memory_export, block, KIB, NULL);
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_memory_export, NULL, 1, &share);
    ASSERT_REFUSED(WEIR_ERR_OUT_OF_BOUNDS, weir_memory_export, block + 1, KIB, &share);
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_memory_export, &share, 1, &share);
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_memory_export, test_alloc(0, WEIR_MEMORY_PINNED, 1),
                   1, &share);
    if (test_machine.managed)
        ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_memory_export,
                       test_alloc(0, WEIR_MEMORY_MANAGED, 1), 1, &share);
}

TEST(share, a_damaged_share_is_refused, NEEDS_NOTHING)
{
    weir_share share = exported(filled_block(KIB, 1), KIB);
    void *ptr = NULL;

    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_memory_import, 0, NULL, &ptr);
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_memory_import, 0, &share, NULL);
    ASSERT_REFUSED(WEIR_ERR_INVALID_DEVICE, weir_memory_import, 9999, &share, &ptr);
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_memory_import, 0, &(weir_share){{0}}, &ptr);
    for (size_t i = 0; i < sizeof(share.bytes); i++) {
        share.bytes[i] ^= 0x10;
        ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_memory_import, 0, &share, &ptr);
        ASSERT_MESSAGE("damaged");
        share.bytes[i] ^= 0x10;
    }
    ASSERT(!ptr);
}

static void export_and_free(void)
{
    char *plain = test_alloc(0, WEIR_MEMORY_DEVICE, KIB);
    char *block = filled_block(KIB, 1);
    weir_share of_freed[] = {exported(plain, KIB), exported(block, KIB)};

    ASSERT_OK(weir_free(plain));
    ASSERT_OK(weir_free(block));
    ASSERT(filled_block(KIB, 2) == block);
    send_share(of_freed[0]);
    send_share(of_freed[1]);
    send_share(exported(block, KIB));
    meet();
}

TEST(share, a_share_ends_with_its_memory_or_its_process, NEEDS_NOTHING)
{
    start_partner(export_and_free);
    assert_stale(receive_share());
    weir_share of_earlier_block = receive_share();
    weir_share share = receive_share();
    char *range = imported(share);
    ASSERT_BYTES(range, 2, KIB);
    assert_stale(of_earlier_block);

    meet();
    ASSERT_EQ(await_partner(), 0);
    assert_stale(share);
    ASSERT_OK(weir_memory_close(range));
    assert_stale(share);
}

TEST(share, a_share_ends_when_the_vendor_frees_its_memory, NEEDS_VENDOR)
{
    void *memory = NULL;

    ASSERT_OK(weir_device_set(0));
    ASSERT_VENDOR_OK(test_vendor()->alloc(WEIR_MEMORY_DEVICE, 4 * MIB, &memory));
    weir_share share = exported(memory, KIB);
    ASSERT_VENDOR_OK(test_vendor()->release(WEIR_MEMORY_DEVICE, memory));
    ASSERT_VENDOR_OK(test_vendor()->alloc(WEIR_MEMORY_DEVICE, 4 * MIB, &memory));
    ASSERT(imported(exported(memory, KIB)) == memory);
    assert_stale(share);
}

static void import_and_be_killed(void)
{
    char *ranges[] = {imported(receive_share()), imported(receive_share())};

    meet();
    meet();
    ASSERT_BYTES(ranges[0], 1, KIB);
    ASSERT_BYTES(ranges[1], 2, KIB);
    (void)raise(SIGKILL);
}

TEST(share, memory_is_released_only_once_its_importers_have_gone, NEEDS_NOTHING)
{
    weir_pointer_info info;

    start_partner(import_and_be_killed);
    char *block = filled_block(KIB, 1);
    char *plain = test_alloc(0, WEIR_MEMORY_DEVICE, KIB);
    ASSERT_OK(weir_memset(plain, 2, KIB));
    send_share(exported(block, KIB));
    send_share(exported(plain, KIB));
    meet();
    ASSERT_OK(weir_free(block));
    ASSERT_OK(weir_free(plain));
    ASSERT(reserved_after_trim() > 0);
    meet();
    ASSERT_EQ(await_partner(), 128 + SIGKILL);
    ASSERT_EQ(reserved_after_trim(), 0);
    ASSERT_OK(weir_pointer_query(plain, &info));
    ASSERT_EQ(info.kind, WEIR_MEMORY_PAGEABLE);
}

static void import_as_another_user(void)
{
    weir_share share = receive_share();
    void *ptr = NULL;

    ASSERT_OK(weir_device_sync(0));
    ASSERT(seteuid(65534) == 0);
    ASSERT_REFUSED(WEIR_ERR_NOT_PERMITTED, weir_memory_import, 0, &share, &ptr);
}

TEST(share, another_user_is_refused, NEEDS_HOST)
{
    if (geteuid() != 0)
        test_skip("only root can become another user");
    start_partner(import_as_another_user);
    send_share(exported(filled_block(KIB, 1), KIB));
    ASSERT_EQ(await_partner(), 0);
}

/* The host backend moves a slab's pages at its first export. */
TEST(share, an_export_loses_no_write_of_work_in_flight, NEEDS_HOST)
{
    enum { PIECES = 512, PIECE = 4 * KIB };
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);

    for (int round = 1; round <= 8; round++) {
        char *memory = test_alloc(0, WEIR_MEMORY_DEVICE, (size_t)PIECES * PIECE);
        struct test_hold hold;

        test_hold(&hold, stream);
        for (size_t i = 0; i < PIECES; i++)
            ASSERT_OK(weir_memset_async(memory + i * PIECE, round, PIECE, stream));
        if (round % 2)
            test_release(&hold);
        (void)exported(memory, 1);
        if (round % 2 == 0)
            test_release(&hold);
        ASSERT_OK(weir_stream_sync(stream));
        ASSERT_BYTES(memory, round, (size_t)PIECES * PIECE);
    }
}
