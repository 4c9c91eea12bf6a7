# What an OpenCL program on CLHPP needs; the test programs use it too.
add_library(clleak_clhpp INTERFACE)
target_link_libraries(clleak_clhpp INTERFACE clleak_kernels OpenCL::HeadersCpp OpenCL::OpenCL)
target_compile_definitions(clleak_clhpp INTERFACE
  CL_HPP_ENABLE_EXCEPTIONS
  CL_HPP_MINIMUM_OPENCL_VERSION=120
  CL_HPP_TARGET_OPENCL_VERSION=120
  CL_TARGET_OPENCL_VERSION=300)
# A tail call leaves no frame to show.
target_compile_options(clleak_clhpp INTERFACE -g -fno-optimize-sibling-calls)

add_custom_target(demos)
foreach(demo allocate_in_loop extra_retain flush_only lost_across_functions vector_add)
  add_executable(demo_${demo} ${demo}.cpp)
  add_dependencies(demos demo_${demo})
  target_link_libraries(demo_${demo} PRIVATE clleak_clhpp)
  set_target_properties(demo_${demo} PROPERTIES
    OUTPUT_NAME ${demo}
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/demos$<0:>")
endforeach()
