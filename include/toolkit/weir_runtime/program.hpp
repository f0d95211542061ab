/* What weir-nvcc puts between the device library and a CUDA or HIP file, in both of its passes. */
#ifndef WEIR_RUNTIME_PROGRAM_HPP
#define WEIR_RUNTIME_PROGRAM_HPP

#pragma GCC system_header

/* Two more markers for the rewriter, which removes them. */
#undef __host__
#define __host__ __weir_host
#undef __managed__
#define __managed__ __weir_managed

/* The vendors' compilers include these, and programs rely on that. */
#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <cxxabi.h>
#include <new>
#include <typeinfo>
#include <utility>

#ifdef __HIP__
#include "../hip/hip_runtime.h"
#else
#include "../cuda_runtime.h"
#endif
#include "abi.h"

extern "C" __attribute__((visibility("hidden"))) weir_runtime_unit __weir_unit;

namespace __weir
{
/* `kernel<<<shape>>>(arguments)` becomes `(launch_shape(shape), kernel(arguments))`. */
struct launch_shape : weir_runtime_shape {
    __attribute__((always_inline, artificial))
    launch_shape(dim3 blocks, dim3 threads, size_t bytes = 0, cudaStream_t on = 0)
        : weir_runtime_shape{blocks, threads, bytes, on, nullptr}
    {
#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM) || defined(HIP_API_PER_THREAD_DEFAULT_STREAM)
        if (!stream)
            stream = cudaStreamPerThread;
#endif
        weir_runtime_shape_begin(this);
    }
    ~launch_shape()
    {
        weir_runtime_shape_end(this);
    }
};

/* The host pass gives each kernel a body that calls this. */
template <class Tag, class Function, Function *Kernel> struct stub {
    const void *site;

    static weir_runtime_kernel describe()
    {
#ifdef __HIP__
        return {&__weir_unit, (const void *)Kernel, typeid(Tag).name(), 0};
#else
        return {&__weir_unit, (const void *)Kernel, typeid(Tag).name(), 1};
#endif
    }
    static bool add()
    {
        const weir_runtime_kernel kernel = describe();
        weir_runtime_add_kernel(&kernel);
        return true;
    }
    template <class... Argument> void launch(const Argument &...arguments) const
    {
        const weir_runtime_kernel kernel = describe();
        void *args[] = {(void *)__builtin_addressof(arguments)..., (void *)&added};
        weir_runtime_launch(&kernel, args, site);
    }
    static const bool added; /* at the program's start, so that its address can name it */
};
template <class Tag, class Function, Function *Kernel>
const bool stub<Tag, Function, Kernel>::added = add();

struct variable {
    variable(const volatile void *shadow, const char *name)
    {
        weir_runtime_add_variable(&__weir_unit, (const void *)shadow, name);
    }
};

template <class Type> Type &managed(Type &initial, const char *name)
{
    return *(Type *)weir_runtime_add_managed(
        &__weir_unit, (const void *)__builtin_addressof(initial), sizeof(Type), name);
}

/* The device pass names one of these in each template kernel, and the linker lists them. */
template <class Function, Function *Kernel, unsigned Bound = 0> struct listed {
    static const void *entry;
};
template <class Function, Function *Kernel, unsigned Bound>
__attribute__((used)) const void *listed<Function, Kernel, Bound>::entry =
    &describe<Function, Kernel, Bound>::value;

/* One for each instance of a variable template. */
template <class Instance> struct listed_instance {
    static const void *entry;

    static const void *add()
    {
        static const char mark[] = "__weir_instance_";
        char *name = __cxxabiv1::__cxa_demangle(typeid(Instance).name(), nullptr, nullptr, nullptr);

        if (char *at = name ? strstr(name, mark) : nullptr) {
            memmove(at, at + strlen(mark), strlen(at) - strlen(mark) + 1);
            weir_runtime_add_variable(&__weir_unit, (const void *)Instance::address(), name);
        }
        return name;
    }
};
template <class Instance>
#ifdef __CUDA_ARCH__
__attribute__((used)) const void *listed_instance<Instance>::entry = (void *)Instance::address;
#else
const void *listed_instance<Instance>::entry = add();
#endif
template <class Instance> constexpr int enlist()
{
    return (void)&listed_instance<Instance>::entry, 0;
}
} // namespace __weir

#endif
