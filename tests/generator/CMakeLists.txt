# Random correct programs, each with at most one fault. "// at: NAME" marks the line of a fault.
add_executable(generated_program commands.cpp device.cpp faults.cpp main.cpp memories.cpp mix.cpp
  program.cpp)
clleak_unity_build(generated_program)
target_link_libraries(generated_program PRIVATE clleak_kernels OpenCL::OpenCL Threads::Threads)
target_compile_definitions(generated_program PRIVATE CL_TARGET_OPENCL_VERSION=300
  CL_USE_DEPRECATED_OPENCL_1_2_APIS)
target_compile_options(generated_program PRIVATE -O0 -g1)
set_target_properties(generated_program PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}$<0:>")
