# weir_add_kernels(TARGET SOURCE... [ARCHS arch...] [OPTIONS word...])
#
# Compiles each source with weir-cc, under the target's definitions and include folders, and embeds
# the image: stencil.cu gives stencil_image and stencil_image_size. ARCHS defaults to
# WEIR_KERNEL_ARCHS, and then to the device of the machine that builds.
if(CMAKE_VERSION VERSION_LESS 3.20)
  function(weir_add_kernels)
    message(FATAL_ERROR "weir_add_kernels needs CMake 3.20, to follow a kernel's headers")
  endfunction()
  return()
endif()

# A function keeps the policies that held where it was defined.
cmake_policy(VERSION 3.20)

function(weir_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "ARCHS;OPTIONS")
  if(NOT given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "weir_add_kernels(${target}) names no source")
  endif()
  # CMake shows a rule only to the targets of its own folder.
  get_property(home TARGET ${target} PROPERTY BINARY_DIR)
  if(NOT home STREQUAL CMAKE_CURRENT_BINARY_DIR)
    message(FATAL_ERROR "call weir_add_kernels in the folder that defines ${target}")
  endif()
  if(CMAKE_C_COMPILER_LOADED)
    set(suffix c)
  elseif(CMAKE_CXX_COMPILER_LOADED)
    set(suffix cpp)
  else()
    message(FATAL_ERROR "weir_add_kernels writes C: add C to the project's languages")
  endif()
  if(NOT given_ARCHS)
    set(given_ARCHS ${WEIR_KERNEL_ARCHS})
  endif()
  list(TRANSFORM given_ARCHS PREPEND --arch=)

  # The system's C headers are not for kernels, though a package in /usr names their folder.
  set(folders "$<FILTER:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>,EXCLUDE,^/usr/include$>")
  set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  set(output_folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.kernels")
  file(MAKE_DIRECTORY "${output_folder}")

  foreach(source IN LISTS given_UNPARSED_ARGUMENTS)
    get_filename_component(source "${source}" ABSOLUTE)
    get_filename_component(stem "${source}" NAME_WLE)
    string(MAKE_C_IDENTIFIER "${stem}_image" array)
    get_property(arrays TARGET ${target} PROPERTY WEIR_ARRAYS)
    if(array IN_LIST arrays)
      message(FATAL_ERROR "two kernel sources of ${target} would both define ${array}")
    endif()
    set_property(TARGET ${target} APPEND PROPERTY WEIR_ARRAYS ${array})

    set(output "${output_folder}/${array}.${suffix}")
    add_custom_command(OUTPUT "${output}"
      COMMAND weir::weir-cc ${given_ARCHS} --c-array=${array}
        "$<$<NOT:$<STREQUAL:${folders},>>:-I$<JOIN:${folders},;-I>>"
        "$<$<NOT:$<STREQUAL:${definitions},>>:-D$<JOIN:${definitions},;-D>>"
        ${given_OPTIONS} -MD -MF "${output}.d" "${source}" -o "${output}"
      DEPENDS "${source}" weir::weir-cc
      DEPFILE "${output}.d"
      COMMENT "Compiling the kernels of ${stem}"
      COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${target} PRIVATE "${output}")
  endforeach()
endfunction()
