add_library(rusticl_finish MODULE finish.cpp)
target_link_libraries(rusticl_finish PRIVATE OpenCL::Headers ${CMAKE_DL_LIBS})
target_compile_definitions(rusticl_finish PRIVATE CL_TARGET_OPENCL_VERSION=300)
