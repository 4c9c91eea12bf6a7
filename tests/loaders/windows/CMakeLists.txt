# Windows' loader is in no package, so these two stand for it: one with layers, and one that is too
# old for them or runs in an administrator's shell. The folder "wine" beside them has Wine's own.
foreach(variant with-layers without-layers)
  add_library(loader_${variant} MODULE mock_loader.cpp pocl_bridge.cpp)
  clleak_unity_build(loader_${variant})
  target_link_libraries(loader_${variant} PRIVATE OpenCL::Headers)
  target_include_directories(loader_${variant} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
  target_compile_definitions(loader_${variant} PRIVATE CL_TARGET_OPENCL_VERSION=300
    WINES_LOADER="${drive}${CMAKE_CURRENT_BINARY_DIR}/wine/OpenCL.dll")
  # GCC 12 cannot compile a call by Linux's convention unless it optimises.
  target_compile_options(loader_${variant} PRIVATE -O1 -Wno-deprecated-declarations)
  set_target_properties(loader_${variant} PROPERTIES OUTPUT_NAME OpenCL PREFIX ""
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${variant}")
endforeach()
target_compile_definitions(loader_with-layers PRIVATE HAS_LAYERS)

set(functions ${clleak_opencl_functions})
list(REMOVE_ITEM functions clGetKernelSuggestedLocalWorkSize)  # the headers' table ends before it
list(JOIN functions ") visit(" functions)
file(CONFIGURE OUTPUT exported_functions.inc @ONLY
  CONTENT "#define FOR_EACH_EXPORT(visit) visit(@functions@)\n")
