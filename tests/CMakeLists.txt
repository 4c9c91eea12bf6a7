list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/cmake")
find_package(Catch2 REQUIRED)
add_compile_definitions(CATCH2_MAJOR_VERSION=${Catch2_VERSION_MAJOR})
find_package(nlohmann_json REQUIRED)
find_package(PoCL REQUIRED)
include(Catch)

add_subdirectory(fake_driver)
add_subdirectory(generator)
add_subdirectory(loaders)
add_subdirectory(programs)
add_subdirectory(rusticl)

# The tests see PoCL alone, whatever other drivers the machine has.
configure_file("${PoCL_ICD_FILE}" vendors/pocl.icd COPYONLY)

find_library(Oclgrind_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind)
if(Oclgrind_ICD)
  file(GENERATE OUTPUT oclgrind_vendors/oclgrind.icd CONTENT "${Oclgrind_ICD}\n")
endif()

add_library(test_support STATIC support/files.cpp support/main.cpp support/subprocess.cpp)
clleak_unity_build(test_support)

target_link_libraries(test_support PUBLIC clleak_common Catch2::Catch2)
target_compile_definitions(test_support PUBLIC
  SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  BUILD_DIR="${PROJECT_BINARY_DIR}")

set(CLLEAK_TEST_SPEC "" CACHE STRING "Give CTest only the Catch2 tests that this chooses")

# The sources in a folder. If CLLEAK_TEST_SPEC is one tag, tests in files without it would never run.
function(find_test_sources folder result)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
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
target_compile_definitions(unit_tests PRIVATE OPENCL_HEADERS="${OpenCLHeaders_INCLUDE_DIR}/CL")
add_dependencies(unit_tests frames_O0 frames_O2 frames_O2_larger frames_pointers)

find_test_sources(system sources)
add_executable(system_tests support/audit.cpp support/features.cpp ${sources})
clleak_unity_build(system_tests)
target_link_libraries(system_tests PRIVATE test_support nlohmann_json::nlohmann_json)
target_compile_definitions(system_tests PRIVATE
  CLLEAK="$<TARGET_FILE:clleak>"
  LAYER="$<TARGET_FILE:clleak_layer>"
  STAND_IN="$<TARGET_FILE_DIR:clleak_stand_in>"
  SYSTEM_LOADER="${OpenCL_LIBRARY}"
  CMAKE="${CMAKE_COMMAND}"
  CPACK="${CMAKE_CPACK_COMMAND}"
  CTEST="${CMAKE_CTEST_COMMAND}"
  JAVA_HOME="${clleak_java_home}"
  JNA_JAR="${Jna_JAR}"
  JNA_LIBRARY_PATH="/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/jni")

# Optimising the tests themselves would only slow the build. With NDEBUG, reading a field that a
# JSON object lacks would be undefined, and could pass.
foreach(target test_support unit_tests system_tests)
  target_compile_options(${target} PRIVATE -O0 -UNDEBUG)
endforeach()

# The system tests only start the product and read its reports, so a sanitizer would only slow them.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  target_compile_options(system_tests PRIVATE -fno-sanitize=all)
  target_compile_options(test_support PRIVATE -fno-sanitize=all)
  target_compile_definitions(system_tests PRIVATE PRODUCT_IS_SANITIZED)
endif()
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=address")
  # The longest tests loop in the layer, and gain more from this than its build loses.
  target_compile_options(clleak_layer_core PRIVATE -Og)
  # Unoptimised, this one file would take a fifth of the time of the tests.
  set_source_files_properties("${PROJECT_SOURCE_DIR}/tools/cli/platform/linux/symbols/dwarf_index.cpp"
    TARGET_DIRECTORY clleak_cli_core PROPERTIES COMPILE_OPTIONS -O2)
elseif(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
  # The CLI has one thread.
  target_compile_options(clleak_cli_core PRIVATE -fno-sanitize=thread -g0)
endif()

# To CTest a skip outranks a failure, so a test counts as skipped only if its other cases passed.
foreach(target unit_tests system_tests)
  catch_discover_tests(${target} TEST_SPEC ${CLLEAK_TEST_SPEC} EXTRA_ARGS --warn NoAssertions
    PROPERTIES TIMEOUT 600 SKIP_REGULAR_EXPRESSION "SKIPPED: .*All tests passed")
endforeach()
if(CLLEAK_TEST_SPEC)
  return()
endif()

# Debian's Python modules are for Debian's Python. ci/test.sh installs Playwright and SARIF's schema.
add_test(NAME "top, in a terminal" COMMAND /usr/bin/python3 -B -m pytest -q -p no:cacheprovider top
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
add_test(NAME "the scripts of CI" COMMAND /usr/bin/python3 -B -m pytest -q -p no:cacheprovider ci
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
add_test(NAME "SARIF, by its schema" COMMAND /usr/bin/python3 -B -m pytest -q -p no:cacheprovider
  sarif/test_sarif.py WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
add_test(NAME "the HTML report, in Chromium" COMMAND node node_modules/@playwright/test/cli.js test
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/page")
set_target_properties(clleak_print_table PROPERTIES EXCLUDE_FROM_ALL OFF)
add_test(NAME "the manual, against the product" COMMAND /usr/bin/python3 -B -m pytest -q
  -p no:cacheprovider manual WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties("top, in a terminal" "SARIF, by its schema" "the HTML report, in Chromium"
  "the manual, against the product" PROPERTIES TIMEOUT 600 ENVIRONMENT "CLLEAK_BUILD=${PROJECT_BINARY_DIR}")
