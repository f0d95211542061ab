/* The traps of the HIP double alone fire. */
#include "double.h"

#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>
#include <stdio.h>

/* A mistake, made in a child. */
#define MISTAKE(name)                                                                              \
    static void name##_body(void);                                                                 \
    static void name(void *data)                                                                   \
    {                                                                                              \
        (void)data;                                                                                \
        test_double()->rocm = 502; /* which has every trap */                                      \
        name##_body();                                                                             \
    }                                                                                              \
    static void name##_body(void)

static char host[2 * KIB];

static char *device_memory(void)
{
    void *memory;

    ASSERT_VENDOR_OK(VENDOR(hipMalloc)(&memory, KIB));
    return memory;
}

MISTAKE(ask_an_event_after_its_stream)
{
    hipStream_t stream;
    hipEvent_t event;

    ASSERT_VENDOR_OK(VENDOR(hipStreamCreateWithFlags)(&stream, 0));
    ASSERT_VENDOR_OK(VENDOR(hipEventCreateWithFlags)(&event, 0));
    ASSERT_VENDOR_OK(VENDOR(hipEventRecord)(event, stream));
    ASSERT_VENDOR_OK(VENDOR(hipStreamDestroy)(stream));
    VENDOR(hipEventQuery)(event);
}

MISTAKE(pass_the_legacy_handle)
{
    VENDOR(hipStreamQuery)((hipStream_t)1);
}

MISTAKE(take_the_least_priority_for_the_default)
{
    VENDOR(hipStreamCreateWithPriority)(&(hipStream_t){NULL}, 0, 1);
}

MISTAKE(drop_the_system_fence)
{
    VENDOR(hipEventCreateWithFlags)(&(hipEvent_t){NULL}, 0x20000000);
}

MISTAKE(leave_an_error)
{
    ASSERT_EQ(VENDOR(hipSetDevice)(DOUBLE_DEVICES), hipErrorInvalidDevice);
    test_double()->check_thread();
}

MISTAKE(read_another_versions_enums)
{
    hipPointerAttribute_t attributes;

    test_double()->version += 10000000;
    VENDOR(hipPointerGetAttributes)(&attributes, device_memory());
}

TEST(trap, those_of_hips_streams_and_errors_fire, NEEDS_HIP_DOUBLE)
{
    test_expect_trap(ask_an_event_after_its_stream, "last recorded on is gone");
    test_expect_trap(pass_the_legacy_handle, "hipStreamLegacy");
    test_expect_trap(take_the_least_priority_for_the_default, "below the default");
    test_expect_trap(drop_the_system_fence, "system fence");
    test_expect_trap(leave_an_error, "last-error slot");
    test_expect_trap(read_another_versions_enums, "enum values");
    ASSERT_EQ(test_double_symbol("hipLaunchHostFunc") != NULL, HIP_VERSION >= 50300000);
}

MISTAKE(fill_misaligned)
{
    VENDOR(hipMemsetD32Async)(device_memory() + 2, 0, 4, NULL);
}

MISTAKE(fill_past_the_end)
{
    VENDOR(hipMemset2DAsync)(device_memory(), KIB, 0, 8, 2, NULL);
}

MISTAKE(name_a_direction)
{
    VENDOR(hipMemcpyAsync)(device_memory(), host, 8, hipMemcpyHostToDevice, NULL);
}

MISTAKE(copy_on_another_device)
{
    char *memory = device_memory();

    ASSERT_VENDOR_OK(VENDOR(hipSetDevice)(1));
    VENDOR(hipMemcpyAsync)(memory, host, 8, hipMemcpyDefault, NULL);
}

MISTAKE(ask_for_portable_alone)
{
    VENDOR(hipHostMalloc)(&(void *){NULL}, KIB, hipHostMallocPortable);
}

MISTAKE(register_read_only)
{
    VENDOR(hipHostRegister)(host, KIB, 8);
}

MISTAKE(register_twice)
{
    ASSERT_VENDOR_OK(VENDOR(hipHostRegister)(host, KIB, 0));
    VENDOR(hipHostRegister)(host + 8, KIB, 0);
}

MISTAKE(unregister_from_inside)
{
    ASSERT_VENDOR_OK(VENDOR(hipHostRegister)(host, KIB, 0));
    VENDOR(hipHostUnregister)(host + 8);
}

MISTAKE(free_from_inside)
{
    VENDOR(hipFree)(device_memory() + 8);
}

MISTAKE(omit_an_output)
{
    VENDOR(hipMemGetAddressRange)(NULL, &(size_t){0}, device_memory());
}

MISTAKE(ask_the_type_of_any_address)
{
    hipPointer_attribute type = HIP_POINTER_ATTRIBUTE_MEMORY_TYPE;

    VENDOR(hipDrvPointerGetAttributes)(1, &type, (void *[]){&(unsigned){0}}, host);
}

TEST(trap, those_of_hips_memory_fire, NEEDS_HIP_DOUBLE)
{
    test_expect_trap(fill_misaligned, "misaligned");
    test_expect_trap(fill_past_the_end, "leaves its allocation");
    test_expect_trap(name_a_direction, "explicit direction");
    test_expect_trap(copy_on_another_device, "that device's null stream");
    test_expect_trap(ask_for_portable_alone, "not coherent");
    test_expect_trap(register_read_only, "not coherent");
    test_expect_trap(register_twice, "overlaps");
    test_expect_trap(unregister_from_inside, "inside a range");
    test_expect_trap(free_from_inside, "inside a range");
    test_expect_trap(omit_an_output, "NULL output");
    test_expect_trap(ask_the_type_of_any_address, "unknown address");
}

static hipFunction_t new_kernel(void)
{
    void *kernel;

    ASSERT_VENDOR_OK(test_vendor()->kernel_compile("void k(int)", "k", &kernel));
    return kernel;
}

static void launch(hipFunction_t kernel, unsigned blocks, unsigned shared_bytes, void **args)
{
    ASSERT_VENDOR_OK(VENDOR(hipModuleLaunchKernel)(kernel, blocks, 1, 1, 1024, 1, 1, shared_bytes,
                                                   NULL, args, NULL));
}

MISTAKE(launch_2_to_the_32_threads)
{
    launch(new_kernel(), 1U << 22, 0, (void *[]){host});
}

MISTAKE(launch_with_too_much_shared_memory)
{
    launch(new_kernel(), 1, 64 * KIB, (void *[]){host});
}

MISTAKE(launch_without_arguments)
{
    launch(new_kernel(), 1, 0, NULL);
}

/* The double reads an ELF file's length from the offset of its section table. */
static hipModule_t new_module(void)
{
    enum { SECTION_TABLE_AT = 40, TEXT_AT = 64, LENGTH = 100 };
    hipModule_t module;

    (void)snprintf(host, sizeof(host), "\177ELF");
    host[SECTION_TABLE_AT] = LENGTH;
    (void)snprintf(host + TEXT_AT, LENGTH - TEXT_AT, "void k()");
    ASSERT_VENDOR_OK(VENDOR(hipModuleLoadData)(&module, host));
    return module;
}

MISTAKE(look_up_on_another_device)
{
    hipModule_t module = new_module();

    ASSERT_VENDOR_OK(VENDOR(hipSetDevice)(1));
    VENDOR(hipModuleGetFunction)(&(hipFunction_t){NULL}, module, "k");
}

MISTAKE(reuse_the_image)
{
    hipModule_t module = new_module();

    host[0] = 0;
    VENDOR(hipModuleGetFunction)(&(hipFunction_t){NULL}, module, "k");
}

static void never_return(void *data)
{
    (void)data;
    test_sleep_ms(100000);
}

MISTAKE(unload_under_a_kernel)
{
    hipModule_t module = new_module();
    hipFunction_t kernel;

    ASSERT_VENDOR_OK(VENDOR(hipModuleGetFunction)(&kernel, module, "k"));
    ASSERT_VENDOR_OK(test_vendor()->stream_callback(NULL, never_return, NULL));
    launch(kernel, 1, 0, NULL);
    VENDOR(hipModuleUnload)(module);
}

MISTAKE(load_a_bundle_unchecked)
{
    VENDOR(hipModuleLoadData)(&(hipModule_t){NULL}, "__CLANG_OFFLOAD_BUNDLE__");
}

TEST(trap, those_of_hips_modules_fire, NEEDS_HIP_DOUBLE)
{
    test_expect_trap(launch_2_to_the_32_threads, "2^32");
    test_expect_trap(launch_with_too_much_shared_memory, "shared memory");
    test_expect_trap(launch_without_arguments, "no arguments");
    test_expect_trap(look_up_on_another_device, "device 1 is current");
    test_expect_trap(reuse_the_image, "keeps no copy");
    test_expect_trap(unload_under_a_kernel, "have not finished");
    test_expect_trap(load_a_bundle_unchecked, "bundle");
}
