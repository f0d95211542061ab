/* Modules and launches as the vendor sees them. To a double, a kernel is a word in the source. */
#include "double.h"

#include <stdatomic.h>
#include <stdlib.h>

#define SOURCE "int table; void add(int); void bounded(); void fault();"
#define FAULT(...) ASSERT_REFUSED(WEIR_ERR_DEVICE_FAULT, __VA_ARGS__)

static const weir_dim3 one = {1, 1, 1};

static weir_dim3 line(unsigned length)
{
    return (weir_dim3){length, 1, 1};
}

TEST(vendor_module, a_launch_arrives_as_it_was_asked_for, NEEDS_DOUBLE)
{
    const struct double_launch *seen = &test_double()->last_launch;
    weir_kernel add = test_kernel(1, SOURCE, "add");
    weir_stream stream = test_stream(1, 0);
    void *args[] = {&(int){7}};
    void *native;

    ASSERT_OK(weir_stream_native(stream, &native));
    ASSERT_OK(weir_launch(add, (weir_dim3){2, 3, 4}, (weir_dim3){5, 6, 7}, 8, args, stream));
    ASSERT(seen->device == 1 && seen->stream == native && seen->args == args);
    for (unsigned axis = 0; axis < 3; axis++)
        ASSERT(seen->grid[axis] == 2 + axis && seen->block[axis] == 5 + axis);
    ASSERT_EQ(seen->shared_bytes, 8);
    ASSERT_EQ(test_double()->launches, 1);
}

TEST(vendor_module, a_cooperative_grid_arrives_if_it_fits, NEEDS_DOUBLE)
{
    enum { TOO_LARGE = 720 };
    const struct double_launch *seen = &test_double()->last_launch;
    weir_kernel kernel = test_kernel(1, SOURCE, DOUBLE_BOUNDED_KERNEL);
    weir_stream stream = test_stream(1, 0);
    unsigned threads, blocks;

    ASSERT_OK(weir_kernel_suggest_block(kernel, 0, &threads, &blocks));
    ASSERT_OK(weir_launch_cooperative(kernel, line(blocks), line(threads), 0, NULL, stream));
    ASSERT(seen->cooperative && seen->device == 1 && seen->grid[0] == blocks);
    ASSERT_REFUSED(WEIR_ERR_LAUNCH_RESOURCES, weir_launch_cooperative, kernel, line(blocks + 1),
                   line(threads), 0, NULL, stream);
    test_double_fail(test_can(NEEDS_CUDA) ? "cuLaunchCoop" : "hipModuleLaunchCoop", TOO_LARGE);
    ASSERT_REFUSED(WEIR_ERR_LAUNCH_RESOURCES, weir_launch_cooperative, kernel, one, one, 0, NULL,
                   stream);
    if (test_can(NEEDS_HIP)) {
        test_double()->lacks_cooperation = true;
        ASSERT_REFUSED(WEIR_ERR_UNSUPPORTED, weir_launch_cooperative, kernel, one, one, 0, NULL,
                       stream);
    }
    ASSERT_OK(weir_launch(kernel, one, one, 0, NULL, stream));
    ASSERT(!seen->cooperative && test_double()->launches == 2);
}

TEST(vendor_module, shapes_that_the_vendor_mishandles_never_reach_it, NEEDS_DOUBLE)
{
    weir_kernel bounded = test_kernel(0, SOURCE, DOUBLE_BOUNDED_KERNEL);
    int64_t limit;

    ASSERT_OK(weir_device_get_attr(0, WEIR_DEVICE_MAX_SHARED_BYTES, &limit));
    size_t most = (size_t)limit - DOUBLE_STATIC_SHARED_BYTES;
    ASSERT_REFUSED(WEIR_ERR_LAUNCH_RESOURCES, weir_launch, bounded, one, one, most + 1, NULL, NULL);
    ASSERT_REFUSED(WEIR_ERR_LAUNCH_RESOURCES, weir_launch, bounded, one,
                   line(DOUBLE_BOUNDED_THREADS + 1), 0, NULL, NULL);
    ASSERT_REFUSED(WEIR_ERR_INVALID_VALUE, weir_launch, bounded, ((weir_dim3){1, 65536, 1}), one, 0,
                   NULL, NULL);
    ASSERT_EQ(test_double()->launches, 0);

    ASSERT_STATUS(weir_launch(bounded, line(1U << 25), line(128), 0, NULL, NULL),
                  test_can(NEEDS_HIP) ? WEIR_ERR_INVALID_VALUE : WEIR_OK);
    ASSERT_OK(weir_launch(bounded, line((1U << 25) - 1), line(128), 0, NULL, NULL));
    /* On CUDA these need an opt-in, which a smaller launch must not lower. */
    for (size_t i = 0; i < 3; i++)
        ASSERT_OK(weir_launch(bounded, one, one, most - i % 2 * KIB, NULL, NULL));
}

TEST(vendor_module, on_amd_a_refused_launch_is_no_fault, NEEDS_HIP_DOUBLE)
{
    enum { HIP_LAUNCH_FAILURE = 719 };
    weir_kernel kernel = test_kernel(0, SOURCE, DOUBLE_BOUNDED_KERNEL);

    test_double_fail("hipModuleLaunchKernel", HIP_LAUNCH_FAILURE);
    ASSERT_REFUSED(WEIR_ERR_LAUNCH_RESOURCES, weir_launch, kernel, one, one, 0, NULL, NULL);
    ASSERT_OK(weir_shutdown());
}

TEST(vendor_module, kernels_and_globals_are_found_from_any_device, NEEDS_DOUBLE)
{
    weir_module module = test_module(1, SOURCE, NULL);
    weir_pointer_info info;
    weir_kernel kernel;
    int64_t registers;
    void *table;
    size_t size;
    int blocks;

    ASSERT_OK(weir_device_set(0));
    ASSERT_OK(weir_module_kernel(module, "add", &kernel));
    ASSERT_OK(weir_kernel_get_attr(kernel, WEIR_KERNEL_REGISTERS, &registers));
    ASSERT_EQ(registers, DOUBLE_REGISTERS);
    ASSERT_OK(weir_kernel_occupancy(kernel, 512, 0, &blocks));
    ASSERT_EQ(blocks, 4);
    ASSERT_OK(weir_module_global(module, "table", &table, &size));
    ASSERT_OK(weir_pointer_query(table, &info));
    ASSERT(info.kind == WEIR_MEMORY_DEVICE && info.device == 1 && size == DOUBLE_GLOBAL_BYTES);
    ASSERT_REFUSED(WEIR_ERR_NOT_FOUND, weir_module_kernel, module, "absent", &kernel);
    ASSERT_REFUSED(WEIR_ERR_NOT_FOUND, weir_module_kernel, module, "", &kernel);
    ASSERT_REFUSED(WEIR_ERR_NOT_FOUND, weir_module_global, module, "absent", &table, &size);
    test_double()->check_thread();
}

TEST(vendor_module, unloading_waits_for_kernels, NEEDS_DOUBLE | NEEDS_HOLDS)
{
    weir_module module = test_module(0, SOURCE, NULL);
    weir_stream stream = test_stream(0, WEIR_STREAM_NONBLOCKING);
    struct test_delayed_release release;
    struct test_hold hold;
    weir_kernel kernel;

    ASSERT_OK(weir_module_kernel(module, DOUBLE_BOUNDED_KERNEL, &kernel));
    test_hold(&hold, stream);
    ASSERT_OK(weir_launch(kernel, one, one, 0, NULL, stream));
    test_release_soon(&release, &hold);
    ASSERT_OK(weir_module_unload(module));
    ASSERT(test_released_by_now(&release));
}

TEST(vendor_module, a_compilers_or_linkers_refusal_is_told, NEEDS_DOUBLE)
{
    const char *const options[] = {"--fast-math", "--default-device", NULL};
    weir_image images[] = {test_relocatable_image("first()"), test_relocatable_image("second()")};
    weir_module module;
    weir_kernel kernel;

    ASSERT_REFUSED(WEIR_ERR_COMPILE, weir_module_compile, 0, "#error", "k.cu", options, &module);
    ASSERT_MESSAGE("the source has an #error");
    ASSERT_OK(weir_module_link(1, images, 2, &module));
    ASSERT_OK(weir_module_kernel(module, "first", &kernel));
    ASSERT_OK(weir_module_kernel(module, "second", &kernel));
    images[0] = test_relocatable_image("undefined_function()");
    ASSERT_REFUSED(WEIR_ERR_COMPILE, weir_module_link, 1, images, 2, &module);
    ASSERT_EQ(test_double()->live_programs, 0);
}

TEST(vendor_module, an_image_that_the_vendor_refuses_is_invalid, NEEDS_DOUBLE)
{
    enum { NO_BINARY_FOR_GPU = 209 };
    weir_module module;

    ASSERT_OK(weir_device_set(0));
    test_double_fail(test_can(NEEDS_CUDA) ? "cuModuleLoad" : "hipModuleLoad", NO_BINARY_FOR_GPU);
    ASSERT_REFUSED(WEIR_ERR_INVALID_IMAGE, weir_module_compile, 0, SOURCE, "k.cu", NULL, &module);
    ASSERT_EQ(weir_error_native(), NO_BINARY_FOR_GPU);
}

static void fault_and_go_on(void *data)
{
    static atomic_int calls;
    static char pageable[4 * MIB];
    weir_kernel fault = test_kernel(0, SOURCE, DOUBLE_FAULTING_KERNEL);
    weir_stream stream = test_stream(0, 0);
    weir_stream other = test_stream(0, WEIR_STREAM_NONBLOCKING);
    weir_event event = test_event(WEIR_EVENT_SLEEP);
    void *memory = test_alloc(0, WEIR_MEMORY_DEVICE, sizeof(pageable));
    struct test_hold hold;
    void *block;
    bool done;

    (void)data;
    ASSERT_OK(weir_upload_async(pageable, KIB, stream, &block));
    test_hold(&hold, stream);
    ASSERT_OK(weir_launch(fault, one, one, 0, NULL, stream));
    if (test_can(NEEDS_PLAIN_HEAP)) /* it is never run, so its record is never freed */
        ASSERT_OK(weir_stream_callback(stream, test_count, &calls));
    ASSERT_OK(weir_free_async(block, stream));
    ASSERT_OK(weir_event_record(event, stream));
    test_release(&hold);

    FAULT(weir_event_sync, event);
    ASSERT(weir_error_native() != 0);
    FAULT(weir_stream_sync, stream);
    FAULT(weir_stream_query, other, &done);
    FAULT(weir_device_sync, 0);
    FAULT(weir_memset_async, memory, 0, KIB, other);
    FAULT(weir_memcpy, pageable, memory, sizeof(pageable));
    FAULT(weir_memcpy, memory, pageable, sizeof(pageable));
    FAULT(weir_malloc, 0, WEIR_MEMORY_DEVICE, KIB, &block);
    FAULT(weir_malloc_async, WEIR_MEMORY_DEVICE, GIB, other, &block);
    FAULT(weir_launch, fault, one, one, 0, NULL, other);
    FAULT(weir_free, memory);
    FAULT(weir_stream_destroy, stream);
    FAULT(weir_shutdown, );
    ASSERT_EQ(calls, 0);
    test_double()->check_thread();
}

TEST(vendor_module, a_fault_is_sticky_and_nothing_hangs, NEEDS_DOUBLE | NEEDS_HOLDS)
{
    if (test_can(NEEDS_HIP)) {
        test_double()->rocm = 604;
        test_expect_trap(fault_and_go_on, "ends the process at a kernel fault");
        test_double()->rocm = 700;
    }
    test_expect_exit(fault_and_go_on, NULL);
}

/* The status of a fill in `stream`, and whether that got as far as the vendor. */
static weir_status try_work(weir_stream stream, void *memory, bool *reached_vendor)
{
    test_double_fail(test_can(NEEDS_CUDA) ? "cuMemset" : "hipGetDevice", VENDOR_UNKNOWN);

    weir_status status = weir_memset_async(memory, 1, KIB, stream);
    *reached_vendor = test_double()->fail_at == 0;
    test_double()->fail_at = 0;
    return status;
}

static void fault_on_device_one(void *data)
{
    weir_kernel fault = test_kernel(1, SOURCE, DOUBLE_FAULTING_KERNEL);
    weir_stream streams[] = {test_stream(0, 0), test_stream(1, 0)};
    char *memory[] = {test_alloc(0, WEIR_MEMORY_DEVICE, KIB),
                      test_alloc(1, WEIR_MEMORY_DEVICE, KIB)};
    weir_event event = test_event(0);
    bool reached_vendor;

    (void)data;
    ASSERT_OK(weir_event_record(event, streams[1]));
    ASSERT_OK(weir_launch(fault, one, one, 0, NULL, streams[1]));
    FAULT(weir_stream_sync, streams[1]);
    ASSERT_EQ(weir_error_native(), test_double()->fault_code);
    for (int device = test_can(NEEDS_HIP) ? 0 : 1; device < DOUBLE_DEVICES; device++) {
        ASSERT_STATUS(try_work(streams[device], memory[device], &reached_vendor),
                      WEIR_ERR_DEVICE_FAULT);
        ASSERT(!reached_vendor);
    }
    if (test_can(NEEDS_CUDA)) {
        FAULT(weir_stream_wait_event, streams[0], event);
        FAULT(weir_memcpy_async, memory[0], memory[1], KIB, streams[0]);
        ASSERT_OK(weir_memset_async(memory[0], 7, KIB, streams[0]));
        ASSERT_OK(weir_stream_sync(streams[0]));
        ASSERT_BYTES(memory[0], 7, KIB);
        ASSERT_OK(weir_free(memory[0]));
    }
    FAULT(weir_shutdown, );
    test_double()->check_thread();
}

static void fault_with_each(const int *codes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        test_double()->fault_code = codes[i];
        test_expect_exit(fault_on_device_one, NULL);
    }
}

TEST(vendor_module, on_cuda_a_fault_loses_its_own_device_alone, NEEDS_CUDA_DOUBLE)
{
    static const int codes[] = {214, 220, 226, 700, 702, 710, 714, 715,
                                716, 717, 718, 719, 721, 810, 911};

    fault_with_each(codes, COUNT_OF(codes));
}

TEST(vendor_module, on_rocm_7_a_stored_error_of_any_code_loses_all_devices, NEEDS_HIP_DOUBLE)
{
    static const int codes[] = {VENDOR_INVALID_VALUE, VENDOR_OUT_OF_MEMORY, 700, 719,
                                VENDOR_UNKNOWN};

    test_double()->rocm = 700;
    fault_with_each(codes, COUNT_OF(codes));
}
