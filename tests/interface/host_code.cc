// host_code NAME racy|mended: the program's own accesses, with no annotation.
#include <weir.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string>
#include <thread>

#include <semaphore.h>

namespace
{

constexpr size_t count = 3000, bytes = count * sizeof(int);
volatile int sink;

void ok(weir_status status)
{
    if (status != WEIR_OK) {
        (void)std::fprintf(stderr, "%s\n", weir_error_message());
        std::exit(2);
    }
}

int *allocate(weir_memory kind)
{
    void *memory = nullptr;

    ok(weir_malloc(0, kind, bytes, &memory));
    ok(weir_memset(memory, 0, bytes));
    return static_cast<int *>(memory);
}

void touch(const std::string &how, int *pinned, const int *device, bool mended)
{
    static int copy[count];

    if (how == "load" || how == "flag" || how == "semaphore") {
        sink = pinned[count - 1];
    } else if (how == "store") {
        pinned[7] = 1;
    } else if (how == "memcpy") {
        std::memcpy(copy, pinned, bytes);
    } else if (how == "memmove") {
        std::memmove(pinned, pinned + 1, 8);
    } else if (how == "memset") {
        std::memset(pinned, 0, bytes);
    } else if (how == "thread") {
        std::thread([last = std::make_shared<int *>(pinned)] { sink = **last; }).join();
    } else if (how == "device") {
        sink = *(mended ? pinned : device);
    }
    sink = copy[5];
}

void wait_for_stream(const std::string &how)
{
    static std::atomic<int> flag;
    static sem_t semaphore;

    if (how == "flag") {
        ok(weir_stream_callback(
            nullptr, [](void *) { flag = 1; }, nullptr));
        while (flag == 0)
            std::this_thread::yield();
    } else if (how == "semaphore") {
        sem_init(&semaphore, 0, 0);
        ok(weir_stream_callback(
            nullptr, [](void *) { sem_post(&semaphore); }, nullptr));
        sem_wait(&semaphore);
    } else {
        ok(weir_stream_sync(nullptr));
    }
}

// The instrumentation takes these over, so they must still work.
template <typename Word> bool atomics_work()
{
    std::atomic<Word> word{6};
    Word expected = 1;

    return word.fetch_add(3) == 6 && word.fetch_sub(1) == 9 && word.fetch_or(3) == 8 &&
           word.fetch_and(14) == 11 && word.fetch_xor(15) == 10 && word.exchange(7) == 5 &&
           !word.compare_exchange_strong(expected, 2) && expected == 7 &&
           word.compare_exchange_strong(expected, 2) && (word = word + 1, word.load() == 3);
}

} // namespace

int main(int argc, char **argv)
{
    if (argc != 3 || !atomics_work<uint8_t>() || !atomics_work<uint16_t>() ||
        !atomics_work<uint32_t>() || !atomics_work<uint64_t>())
        return 2;

    const std::string how = argv[1];
    const bool mended = std::string(argv[2]) == "mended";
    int *device = allocate(WEIR_MEMORY_DEVICE), *pinned = allocate(WEIR_MEMORY_PINNED);

    ok(weir_memcpy_async(pinned, device, bytes, nullptr));
    if (mended)
        wait_for_stream(how);
    sink = __atomic_load_n(pinned, __ATOMIC_ACQUIRE); // no finding
    touch(how, pinned, device, mended);
    ok(weir_stream_sync(nullptr));
    return weir_check_findings() != 0;
}
