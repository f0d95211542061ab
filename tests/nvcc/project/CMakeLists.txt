cmake_minimum_required(VERSION 3.18)
project(parts C CUDA)
find_package(CUDAToolkit REQUIRED)

add_library(part STATIC part.cu download.c)
target_link_libraries(part PUBLIC CUDA::cudart)
add_executable(main main.cu)
target_link_libraries(main PRIVATE part)
set_target_properties(part main PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
