cmake_minimum_required(VERSION 3.13)
project(kernels ${LANGUAGE})

find_package(weir REQUIRED)

add_executable(answer answer.c)
set_source_files_properties(answer.c PROPERTIES LANGUAGE ${LANGUAGE})
target_link_libraries(answer PRIVATE weir::weir)
target_include_directories(answer PRIVATE "my headers")
target_compile_definitions(answer PRIVATE "TENS=(1 + 3)")
weir_add_kernels(answer the-answer.cu OPTIONS -DHUNDREDS=3)
