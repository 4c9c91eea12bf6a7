cmake_minimum_required(VERSION 3.21)
project(clleak VERSION 0.2.0 DESCRIPTION "A leak checker for OpenCL" LANGUAGES C CXX)

# Each folder called platform has one of this name, with the code that only this system can run.
string(TOLOWER "${CMAKE_SYSTEM_NAME}" clleak_system)
if(NOT (clleak_system STREQUAL "linux" OR MINGW) OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  message(FATAL_ERROR "clleak needs 64-bit Linux, or MinGW for 64-bit Windows")
endif()

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests and the demos" ON)
  set(clleak_testing ${BUILD_TESTING})
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
else()
  set(clleak_testing OFF)
endif()
option(CLLEAK_BUILD_DEMOS "Build the demos even without the tests" OFF)
option(CLLEAK_UNITY_BUILD "Compile files together: a quicker first build, and a faster layer" ON)
option(CLLEAK_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${CLLEAK_WARNINGS_AS_ERRORS}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # GCC 12 misreads std::string's own concatenation
endif()

# The executable and the layer find each other by relative path. The build tree is laid out like
# the installed prefix, so one rule serves both and the prefix can move.
include(GNUInstallDirs)
file(RELATIVE_PATH clleak_bin_dir "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_BINDIR}")
file(RELATIVE_PATH clleak_layer_dir "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_LIBDIR}/clleak")
set(clleak_stand_in_folder stand-in)  # inside the layer's folder
file(RELATIVE_PATH clleak_bin_to_layer "/${clleak_bin_dir}" "/${clleak_layer_dir}")
file(RELATIVE_PATH clleak_layer_to_bin "/${clleak_layer_dir}" "/${clleak_bin_dir}")

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
find_package(Threads REQUIRED)
include(cmake/${clleak_system}/Libraries.cmake)

# Most of the time of a build goes into parsing headers and instantiating their templates again for
# each file. So the files of a target are compiled together, in one unit for each UNITY_GROUP.
function(clleak_unity_build target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    get_source_file_property(group "${source}" UNITY_GROUP)
    if(NOT group)
      set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${target})
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${CLLEAK_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
endfunction()

add_subdirectory(common)
add_subdirectory(layer)
add_subdirectory(tools)
include(cmake/Package.cmake)

if(clleak_testing OR CLLEAK_BUILD_DEMOS)
  clleak_find_opencl()
  add_subdirectory(kernels)
  add_subdirectory(tools/demos)
  if(NOT WIN32)
    add_subdirectory(tools/benchmark)
  endif()
endif()

if(clleak_testing)
  enable_testing()
  add_subdirectory(tests)
endif()
