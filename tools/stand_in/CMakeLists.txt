# What starts the layer, for programs whose own loader cannot.
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${exports}")
file(READ "${exports}" functions)
string(REGEX MATCHALL "cl[A-Z][A-Za-z0-9]+" functions "${functions}")
set(clleak_opencl_functions ${functions} CACHE INTERNAL "")
if(WIN32)  # a loader does not export these, but gives them by name
  foreach(version 10 11)
    list(APPEND functions clGetDeviceIDsFromD3D${version}KHR clCreateFromD3D${version}BufferKHR
      clCreateFromD3D${version}Texture2DKHR clCreateFromD3D${version}Texture3DKHR
      clEnqueueAcquireD3D${version}ObjectsKHR clEnqueueReleaseD3D${version}ObjectsKHR)
  endforeach()
  list(APPEND functions clGetDeviceIDsFromDX9MediaAdapterKHR clCreateFromDX9MediaSurfaceKHR
    clEnqueueAcquireDX9MediaSurfacesKHR clEnqueueReleaseDX9MediaSurfacesKHR)
endif()
list(JOIN functions ") visit(" functions)
file(CONFIGURE OUTPUT generated/stand_in_functions.inc @ONLY
  CONTENT "#define FOR_EACH_FUNCTION(visit) visit(@functions@)\n")

file(GLOB sources CONFIGURE_DEPENDS *.cpp platform/${clleak_system}/*.cpp)
add_library(clleak_stand_in SHARED ${sources})
clleak_unity_build(clleak_stand_in)
target_include_directories(clleak_stand_in PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
target_compile_definitions(clleak_stand_in PRIVATE CL_TARGET_OPENCL_VERSION=300
  CLLEAK_LAYER_FROM_STAND_IN="../$<TARGET_FILE_NAME:clleak_layer>")
target_compile_options(clleak_stand_in PRIVATE -Wno-deprecated-declarations)
target_link_libraries(clleak_stand_in PRIVATE clleak_common OpenCL::Headers)
add_dependencies(clleak_stand_in clleak_layer)

set(folder "${clleak_layer_dir}/${clleak_stand_in_folder}")
set_target_properties(clleak_stand_in PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}$<0:>"
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}$<0:>")
include(platform/${clleak_system}/stand_in.cmake)
