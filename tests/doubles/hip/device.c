/* The double of libamdhip64: versions, errors and devices. It has the functions, types and numbers
 * of the headers that it is built with, and by default their behaviour. */
#include "tests/doubles/core/sim.h"

#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>
#include <stdio.h>
#include <string.h>

void sim_identify(void)
{
    sim.version = HIP_VERSION;
    sim.rocm = 100 * HIP_VERSION_MAJOR + HIP_VERSION_MINOR;
}

hipError_t hipRuntimeGetVersion(int *runtimeVersion)
{
    return SIM_SERVE(SIM_ASKS, SIM_ANSWER(runtimeVersion, sim.version));
}

const char *hipGetErrorName(hipError_t hip_error)
{
    return sim_error_name(hip_error);
}

const char *hipGetErrorString(hipError_t hipError)
{
    return sim_error_name(hipError);
}

hipError_t hipPeekAtLastError(void)
{
    return sim_last_error;
}

hipError_t hipGetLastError(void)
{
    hipError_t error = sim_last_error;

    sim_last_error = hipSuccess;
    return error;
}

hipError_t hipGetDeviceCount(int *count)
{
    return SIM_SERVE(SIM_ASKS, SIM_ANSWER(count, sim.devices));
}

hipError_t hipGetDevice(int *deviceId)
{
    return SIM_SERVE(SIM_ASKS, SIM_ANSWER(deviceId, sim_current_device()));
}

static int set_device(int device)
{
    SIM_TRY(sim_check_device(device));
    return SIM_ANSWER(&sim_current, sim_primary(device));
}

hipError_t hipSetDevice(int deviceId)
{
    return SIM_SERVE(SIM_ASKS, set_device(deviceId));
}

static int describe(hipDeviceProp_t *properties, int device)
{
    SIM_TRY(sim_check_device(device));
    if (sim.version / 10000000 != HIP_VERSION_MAJOR)
        sim_trap("this library has another major version's structs and enum values");
    memset(properties, 0, sizeof(*properties));
    (void)snprintf(properties->name, sizeof(properties->name), "HIP test double %d", device);
    (void)snprintf(properties->gcnArchName, sizeof(properties->gcnArchName),
                   "gfx90a:sramecc+:xnack-");
    return SIM_OK;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *prop, int deviceId)
{
    return SIM_SERVE(SIM_ASKS, describe(prop, deviceId));
}

static int attribute(int *value, hipDeviceAttribute_t which, int device)
{
    SIM_TRY(sim_check_device(device));
    switch (which) {
    case hipDeviceAttributeMultiprocessorCount:
        return SIM_ANSWER(value, SIM_AMD_UNITS);
    case hipDeviceAttributeWarpSize:
        return SIM_ANSWER(value, 64);
    case hipDeviceAttributeMaxThreadsPerBlock:
    case hipDeviceAttributeMaxBlockDimX:
    case hipDeviceAttributeMaxBlockDimY:
    case hipDeviceAttributeMaxBlockDimZ:
        return SIM_ANSWER(value, SIM_BLOCK_THREADS);
    case hipDeviceAttributeMaxThreadsPerMultiProcessor:
        return SIM_ANSWER(value, SIM_UNIT_THREADS);
    case hipDeviceAttributeMaxSharedMemoryPerBlock:
        return SIM_ANSWER(value, (int)sim_shared_limit());
    case hipDeviceAttributeMaxGridDimX:
        return SIM_ANSWER(value, INT32_MAX);
    case hipDeviceAttributeMaxGridDimY:
    case hipDeviceAttributeMaxGridDimZ:
        return SIM_ANSWER(value, sim.rocm < 507 ? INT32_MAX : 65535);
    case hipDeviceAttributeConcurrentKernels:
    case hipDeviceAttributeCanMapHostMemory:
    case hipDeviceAttributeManagedMemory:
    case hipDeviceAttributeConcurrentManagedAccess:
        return SIM_ANSWER(value, 1);
    case hipDeviceAttributeCooperativeLaunch:
        return SIM_ANSWER(value, !sim.lacks_cooperation);
    case hipDeviceAttributeIntegrated:
        return SIM_ANSWER(value, 0);
    case hipDeviceAttributeComputeMode:
        return SIM_ANSWER(value, sim.compute_mode);
    case hipDeviceAttributeAsyncEngineCount:
        return sim.rocm < 600 ? SIM_INVALID_VALUE : SIM_ANSWER(value, 2);
    default:
        return SIM_INVALID_VALUE;
    }
}

hipError_t hipDeviceGetAttribute(int *pi, hipDeviceAttribute_t attr, int deviceId)
{
    return SIM_SERVE(SIM_ASKS, attribute(pi, attr, deviceId));
}

hipError_t hipDeviceGetPCIBusId(char *pciBusId, int len, int device)
{
    return SIM_SERVE(SIM_ASKS, sim_bus_id(device, pciBusId, len));
}

hipError_t hipDeviceGetUuid(hipUUID *uuid, hipDevice_t device)
{
    return SIM_SERVE(SIM_ASKS, sim_uuid(device, uuid->bytes));
}

hipError_t hipDeviceCanAccessPeer(int *canAccessPeer, int deviceId, int peerDeviceId)
{
    return SIM_SERVE(SIM_ASKS, sim_can_reach(deviceId, peerDeviceId, canAccessPeer));
}

hipError_t hipDeviceEnablePeerAccess(int peerDeviceId, unsigned flags)
{
    return SIM_SERVE(SIM_WORKS, flags == 0 ? sim_enable_peer(peerDeviceId) : SIM_INVALID_VALUE);
}

hipError_t hipDeviceSynchronize(void)
{
    return SIM_SERVE(SIM_WORKS, sim_device_sync());
}

hipError_t hipDeviceReset(void)
{
    return SIM_SERVE(SIM_WORKS, (sim_context_end(sim_primary(sim_current_device()), true), SIM_OK));
}

hipError_t hipDeviceGetLimit(size_t *pValue, enum hipLimit_t limit)
{
    bool known = limit == hipLimitMallocHeapSize || sim.rocm >= 503;

    return SIM_SERVE(SIM_WORKS, known ? sim_limit_get(limit, pValue) : hipErrorUnsupportedLimit);
}

#if HIP_VERSION >= 50300000
hipError_t hipDeviceSetLimit(enum hipLimit_t limit, size_t value)
{
    return SIM_SERVE(SIM_WORKS, sim_limit_set(limit, value));
}
#endif

hipError_t hipDeviceGetStreamPriorityRange(int *leastPriority, int *greatestPriority)
{
    *leastPriority = 1;
    return SIM_SERVE(SIM_ASKS, SIM_ANSWER(greatestPriority, -1));
}
