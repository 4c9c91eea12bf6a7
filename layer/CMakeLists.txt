list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/cmake")
find_package(Libunwind REQUIRED)

# Everything but the entry points, so that unit tests can link it.
file(GLOB sources CONFIGURE_DEPENDS */*.cpp */*/*.cpp)
add_library(clleak_layer_core STATIC ${sources})
# One translation unit also lets the compiler inline a hot path across all the layer's files.
clleak_unity_build(clleak_layer_core)
# It has its own header-only copies of spdlog and fmt, which are slow to optimise and rarely run.
set_source_files_properties(process/log.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
target_compile_definitions(clleak_layer_core
  PUBLIC CL_TARGET_OPENCL_VERSION=300
  PRIVATE CLLEAK_EXECUTABLE_FROM_LAYER="${clleak_layer_to_bin}/clleak")
# libunwind also defines _Unwind_RaiseException. With libgcc_s ahead of it in the lookup order,
# nothing binds to those copies. The linker must keep it there before it has seen any need for it.
target_link_libraries(clleak_layer_core
  PUBLIC clleak_common OpenCL::Headers
  PRIVATE -Wl,--push-state,--no-as-needed,-lgcc_s,--pop-state Libunwind::Libunwind)
# spdlog's header-only target still links the shared fmt, which a program's own copy could replace.
target_include_directories(clleak_layer_core SYSTEM PRIVATE
  $<TARGET_PROPERTY:spdlog::spdlog_header_only,INTERFACE_INCLUDE_DIRECTORIES>)

add_library(clleak_layer MODULE entry_points.cpp)
target_link_libraries(clleak_layer PRIVATE clleak_layer_core)
# nodelete: the last exit hook runs after the Khronos loader has closed its layers.
# A private libstdc++: loading the system's could keep the program from getting a newer one.
target_link_options(clleak_layer PRIVATE
  -static-libstdc++
  "LINKER:-z,nodelete,-z,now,--gc-sections,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(clleak_layer PROPERTIES
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${clleak_layer_dir}$<0:>")
set_target_properties(clleak_layer clleak_layer_core PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)

target_compile_options(clleak_layer_core PRIVATE -fno-plt -ffunction-sections)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  # GCC would clear each small record with `rep stos`, which is slow to start. And it would pack
  # neighbouring fields into vector registers, which takes more instructions than it saves.
  target_compile_options(clleak_layer_core PRIVATE -mstringop-strategy=libcall
    -fno-tree-slp-vectorize)
endif()

install(TARGETS clleak_layer LIBRARY DESTINATION "${clleak_layer_dir}")
