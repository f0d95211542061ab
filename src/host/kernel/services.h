/* The functions that a running kernel calls. */
#ifndef WR_HOST_KERNEL_SERVICES_H
#define WR_HOST_KERNEL_SERVICES_H

#include "device_library/host/abi.h"

extern const wr_abi_services wr_host_services;

#endif
