# What only Linux has, and the list of tests for CTest.
add_subdirectory(rusticl)

find_library(Oclgrind_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind)
if(Oclgrind_ICD)
  file(GENERATE OUTPUT oclgrind_vendors/oclgrind.icd CONTENT "${Oclgrind_ICD}\n")
endif()

target_compile_definitions(system_tests PRIVATE
  SYSTEM_LOADER="${OpenCL_LIBRARY}"
  CMAKE="${CMAKE_COMMAND}"
  CPACK="${CMAKE_CPACK_COMMAND}"
  CTEST="${CMAKE_CTEST_COMMAND}"
  JAVA_HOME="${clleak_java_home}"
  JNA_JAR="${Jna_JAR}"
  JNA_LIBRARY_PATH="/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/jni")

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
