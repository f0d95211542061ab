find_package(weir REQUIRED)

# A shared library needs the module as position-independent code, and an export needs its name.
add_library(${name}_library SHARED ../transpose.f90)
target_link_libraries(${name}_library PUBLIC weir::fortran)
install(TARGETS ${name}_library EXPORT ${name} DESTINATION lib)
install(EXPORT ${name} DESTINATION lib)

add_executable(${name} ../transpose.f90)
target_link_libraries(${name} PRIVATE weir::fortran)
