# Everything but the entry points, so that unit tests can link it.
set(platform "${CMAKE_CURRENT_SOURCE_DIR}/platform/${clleak_system}")
file(GLOB sources CONFIGURE_DEPENDS */*.cpp commands/*/*.cpp "${platform}/*.cpp")
list(REMOVE_ITEM sources "${platform}/library_events.cpp")
add_library(clleak_layer_core STATIC ${sources})
# One translation unit also lets the compiler inline a hot path across all the layer's files.
clleak_unity_build(clleak_layer_core)
# It has its own header-only copies of spdlog and fmt, which are slow to optimise and rarely run.
set_source_files_properties(process/log.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
target_compile_definitions(clleak_layer_core PUBLIC CL_TARGET_OPENCL_VERSION=300)
target_link_libraries(clleak_layer_core PUBLIC clleak_common OpenCL::Headers)
# spdlog's header-only target still links the shared fmt, which a program's own copy could replace.
target_include_directories(clleak_layer_core SYSTEM PRIVATE
  $<TARGET_PROPERTY:spdlog::spdlog_header_only,INTERFACE_INCLUDE_DIRECTORIES>)

add_library(clleak_layer MODULE entry_points.cpp "${platform}/library_events.cpp")
clleak_unity_build(clleak_layer)
target_link_libraries(clleak_layer PRIVATE clleak_layer_core)
set_target_properties(clleak_layer PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${clleak_layer_dir}$<0:>")
set_target_properties(clleak_layer clleak_layer_core PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  # GCC would clear each small record with `rep stos`, which is slow to start. And it would pack
  # neighbouring fields into vector registers, which takes more instructions than it saves.
  target_compile_options(clleak_layer_core PRIVATE -mstringop-strategy=libcall
    -fno-tree-slp-vectorize)
endif()
include("${platform}/layer.cmake")

install(TARGETS clleak_layer LIBRARY DESTINATION "${clleak_layer_dir}")
