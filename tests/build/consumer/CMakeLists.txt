cmake_minimum_required(VERSION 3.13)
project(histogram C)

find_package(weir 0.1 REQUIRED)

add_executable(histogram histogram.c)
target_link_libraries(histogram PRIVATE weir::weir m)
