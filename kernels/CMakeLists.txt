# Each NAME.cl becomes kernels::NAME in "kernels/NAME.hpp", so programs need no files at run time.
foreach(name empty fft invert random_walk vector_add)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name}.cl)
  file(READ ${name}.cl source)
  file(CONFIGURE OUTPUT "${CMAKE_CURRENT_BINARY_DIR}/include/kernels/${name}.hpp" @ONLY CONTENT
    "#pragma once\nnamespace kernels {\ninline constexpr const char* @name@ = R\"cl(@source@)cl\";\n}\n")
endforeach()

add_library(clleak_kernels INTERFACE)
target_include_directories(clleak_kernels INTERFACE "${CMAKE_CURRENT_BINARY_DIR}/include")
