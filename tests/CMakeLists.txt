list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/cmake")
find_package(Catch2 2 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PoCL REQUIRED)
include(Catch)

add_subdirectory(fake_driver)
add_subdirectory(programs)

# The tests see PoCL alone, whatever other drivers the machine has.
configure_file("${PoCL_ICD_FILE}" vendors/pocl.icd COPYONLY)

find_library(Oclgrind_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind REQUIRED)
file(GENERATE OUTPUT oclgrind_vendors/oclgrind.icd CONTENT "${Oclgrind_ICD}\n")

add_library(test_support STATIC support/files.cpp support/main.cpp support/subprocess.cpp)
target_include_directories(test_support PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC clleak_shared Catch2::Catch2)
target_compile_definitions(test_support PUBLIC
  SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  BUILD_DIR="${PROJECT_BINARY_DIR}")

add_executable(unit_tests
  unit/backlog_rule_test.cpp
  unit/command_line_test.cpp
  unit/commands_test.cpp
  unit/history_test.cpp
  unit/hook_table_test.cpp
  unit/in_flight_test.cpp
  unit/json_report_test.cpp
  unit/ledger_test.cpp
  unit/objects_test.cpp
  unit/pairing_test.cpp
  unit/stack_walk_test.cpp
  unit/stale_ledgers_test.cpp
  unit/suppressions_test.cpp
  unit/text_test.cpp)
target_link_libraries(unit_tests PRIVATE test_support clleak_cli clleak_layer_core
  nlohmann_json::nlohmann_json)

add_executable(system_tests
  support/audit.cpp
  system/api_test.cpp
  system/backlog_test.cpp
  system/bad_input_test.cpp
  system/baseline_test.cpp
  system/call_notes_test.cpp
  system/ci_test.cpp
  system/demos_test.cpp
  system/doctor_test.cpp
  system/driver_test.cpp
  system/extensions_test.cpp
  system/growth_test.cpp
  system/held_memory_test.cpp
  system/hooks_test.cpp
  system/install_test.cpp
  system/invisibility_test.cpp
  system/leaks_test.cpp
  system/live_test.cpp
  system/loaders_test.cpp
  system/mappings_test.cpp
  system/merge_test.cpp
  system/misuse_test.cpp
  system/no_room_test.cpp
  system/options_test.cpp
  system/process_life_test.cpp
  system/queues_test.cpp
  system/random_test.cpp
  system/real_programs_test.cpp
  system/stored_files_test.cpp
  system/suppressions_test.cpp
  system/suspects_test.cpp
  system/symbols_test.cpp
  system/wrapper_test.cpp)
target_link_libraries(system_tests PRIVATE test_support nlohmann_json::nlohmann_json)
target_compile_definitions(system_tests PRIVATE
  CLLEAK="$<TARGET_FILE:clleak>"
  LAYER="$<TARGET_FILE:clleak_layer>"
  CMAKE="${CMAKE_COMMAND}"
  CPACK="${CMAKE_CPACK_COMMAND}"
  CTEST="${CMAKE_CTEST_COMMAND}")

# Optimising the tests themselves would only slow the build.
foreach(target test_support unit_tests system_tests)
  target_compile_options(${target} PRIVATE -O0)
endforeach()

option(CLLEAK_PRECOMPILE_HEADERS "Build more quickly, in a way that clang-tidy cannot read" OFF)
if(CLLEAK_PRECOMPILE_HEADERS)
  target_precompile_headers(system_tests PRIVATE support/audit.hpp)
  target_precompile_headers(unit_tests PRIVATE <catch2/catch.hpp> unit/recording.hpp)
  target_precompile_headers(clleak_cli PRIVATE ../tools/cli/findings/audit.hpp <fmt/format.h>)
  target_precompile_headers(clleak_layer_core PRIVATE ../layer/recorder.hpp)
endif()

set(CLLEAK_TEST_SPEC "" CACHE STRING "Give CTest only the Catch2 tests that this chooses")
foreach(target unit_tests system_tests)
  catch_discover_tests(${target} TEST_SPEC ${CLLEAK_TEST_SPEC} PROPERTIES TIMEOUT 600)
endforeach()
if(CLLEAK_TEST_SPEC)
  return()
endif()

# Debian's Python modules are for Debian's Python. ci/test.sh installs Playwright.
add_test(NAME "top, in a terminal" COMMAND /usr/bin/python3 -B -m pytest -q -p no:cacheprovider top
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
add_test(NAME "the HTML report, in Chromium" COMMAND node node_modules/@playwright/test/cli.js test
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/page")
set_tests_properties("top, in a terminal" "the HTML report, in Chromium" PROPERTIES
  TIMEOUT 600 ENVIRONMENT "CLLEAK_BUILD=${PROJECT_BINARY_DIR}")
