# shellcheck shell=bash
# SDKs with just the files that the search looks at.
unset CUDA_HOME CUDA_PATH CUDA_ROOT NVHPC_ROOT ROCM_PATH HIP_PATH CONDA_PREFIX NVCC

# mock_cuda INCLUDE LIB [CUDA_VERSION]
mock_cuda() {
    mkdir -p "$1" "$2"
    echo "#define CUDA_VERSION ${3:-12040}" >"$1/cuda.h"
    touch "$1/nvrtc.h" "$2/libnvrtc.so.12"
}

# mock_rocm INCLUDE LIB [MAJOR MINOR]
mock_rocm() {
    mkdir -p "$1/hip" "$2"
    printf '#define HIP_VERSION_MAJOR %d\n#define HIP_VERSION_MINOR %d\n' "${3:-6}" "${4:-2}" \
        >"$1/hip/hip_version.h"
    touch "$1/hip/hip_runtime_api.h" "$1/hip/hiprtc.h" "$2/libamdhip64.so.${3:-6}"
}

# mock_program PATH [COMMAND]
mock_program() {
    mkdir -p "$(dirname "$1")"
    printf '#!/bin/sh\n%s\n' "${2:-exit 0}" >"$1"
    chmod +x "$1"
}

# link_programs FOLDER NAME...: a PATH with only these real programs on it.
link_programs() {
    local name
    mkdir -p "$1"
    for name in "${@:2}"; do ln -sf "$(command -v "$name")" "$1/$name"; done
}
