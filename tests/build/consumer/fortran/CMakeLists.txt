cmake_minimum_required(VERSION 3.13)
project(two_programs Fortran)

foreach(name solver check)
  add_subdirectory(program ${name})
endforeach()
