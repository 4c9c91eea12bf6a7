# Tests, programs and helpers that only one system can run are in folders of its name.
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/cmake")
include(cmake/${clleak_system}/Libraries.cmake)
add_compile_definitions(CATCH2_MAJOR_VERSION=${Catch2_VERSION_MAJOR})
find_package(PoCL REQUIRED)

add_subdirectory(fake_driver)
add_subdirectory(generator)
add_subdirectory(loaders/${clleak_system} loaders)
add_subdirectory(programs)

# The tests see PoCL alone, whatever other drivers the machine has.
configure_file("${PoCL_ICD_FILE}" vendors/pocl.icd COPYONLY)

add_library(test_support STATIC support/files.cpp support/main.cpp
  support/${clleak_system}/subprocess.cpp)
clleak_unity_build(test_support)
target_link_libraries(test_support PUBLIC clleak_common Catch2::Catch2)
target_compile_definitions(test_support PUBLIC
  SOURCE_DIR="${drive}${PROJECT_SOURCE_DIR}"
  BUILD_DIR="${drive}${PROJECT_BINARY_DIR}")

set(CLLEAK_TEST_SPEC "" CACHE STRING "Give CTest only the Catch2 tests that this chooses")

# The sources in a folder. If CLLEAK_TEST_SPEC is one tag, tests in files without it would never run.
function(find_test_sources folder result)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/${clleak_system}/*.cpp)
  if(CLLEAK_TEST_SPEC MATCHES "^\\[[a-z-]+\\]$")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
    foreach(source IN LISTS sources)
      file(READ "${source}" text)
      string(FIND "${text}" "${CLLEAK_TEST_SPEC}" tag)
      if(source MATCHES "_test\\.cpp$" AND tag EQUAL -1)
        list(REMOVE_ITEM sources "${source}")
      endif()
    endforeach()
  endif()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

find_test_sources(unit sources)
add_executable(unit_tests ${sources})
clleak_unity_build(unit_tests)
# The tests of threads only read ledgers.
target_link_libraries(unit_tests PRIVATE test_support clleak_layer_core nlohmann_json::nlohmann_json
  $<IF:$<STREQUAL:${CLLEAK_TEST_SPEC},[threads]>,clleak_cli_core,clleak_cli>)
target_compile_definitions(unit_tests PRIVATE OPENCL_HEADERS="${drive}${OpenCLHeaders_INCLUDE_DIR}/CL")
add_dependencies(unit_tests frames_O0 frames_O2 frames_O2_larger frames_pointers)

find_test_sources(system sources)
add_executable(system_tests support/audit.cpp support/features.cpp
  support/${clleak_system}/ways.cpp ${sources})
clleak_unity_build(system_tests)
target_link_libraries(system_tests PRIVATE test_support nlohmann_json::nlohmann_json)
target_compile_definitions(system_tests PRIVATE
  CLLEAK="${drive}$<TARGET_FILE:clleak>"
  LAYER="${drive}$<TARGET_FILE:clleak_layer>"
  STAND_IN="${drive}$<TARGET_FILE_DIR:clleak_stand_in>")

# Optimising the tests themselves would only slow the build. With NDEBUG, reading a field that a
# JSON object lacks would be undefined, and could pass.
foreach(target test_support unit_tests system_tests)
  target_compile_options(${target} PRIVATE -O0 -UNDEBUG)
endforeach()

include(cmake/${clleak_system}/Tests.cmake)
