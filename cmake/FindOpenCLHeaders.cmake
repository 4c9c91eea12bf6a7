# Defines OpenCL::Headers. Many packages of the headers come without their CMake files.
find_path(OpenCLHeaders_INCLUDE_DIR CL/cl_icd.h)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(OpenCLHeaders REQUIRED_VARS OpenCLHeaders_INCLUDE_DIR)

if(OpenCLHeaders_FOUND AND NOT TARGET OpenCL::Headers)
  add_library(OpenCL::Headers INTERFACE IMPORTED)
  target_include_directories(OpenCL::Headers INTERFACE "${OpenCLHeaders_INCLUDE_DIR}")
endif()
