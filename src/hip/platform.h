/* What differs between HIP on AMD (platform_amd.c) and HIP's NVIDIA platform. */
#ifndef WR_HIP_PLATFORM_H
#define WR_HIP_PLATFORM_H

#include "hip/runtime.h"

/* wr_hip_load, wr_hip_describe and the two wr_hip_switch functions are the platform's too. */
extern const char wr_hip_no_gpu_advice[];

weir_status wr_hip_device_open(int device);
void wr_hip_device_close(int device);

void wr_hip_name_arch(const hipDeviceProp_t *properties, char text[WR_TEXT_BYTES]);
/* The two attributes that HIP has no common name for: shared bytes and copy engines. */
weir_status wr_hip_platform_attr(int device, weir_device_attr attr, int *value);
weir_status wr_hip_ask_pointer(const void *ptr, wr_vendor_pointer *info);

/* These two need their stream's device current. */
weir_status wr_hip_await_stream(int device, hipStream_t stream);
weir_status wr_hip_prefetch_to(int target, const void *ptr, size_t size, int device,
                               hipStream_t stream);

/* So do these, for graphs. */
weir_status wr_hip_add_kernel(hipGraph_t graph, const wr_launch *launch,
                              const hipGraphNode_t *after, size_t count, hipGraphNode_t *node);
weir_status wr_hip_set_kernel(hipGraphExec_t executable, hipGraphNode_t node,
                              const wr_launch *launch);
weir_status wr_hip_instantiate(hipGraph_t graph, hipGraphExec_t *executable);

#endif
