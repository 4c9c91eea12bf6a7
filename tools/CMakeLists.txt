list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/cmake")
find_package(Dygraphs)

add_subdirectory(stand_in)

# The plug-in finds the layer in the folder above its own.
set(pytest_folder "${clleak_layer_dir}/pytest")
configure_file(pytest/clleak_pytest.py "${PROJECT_BINARY_DIR}/${pytest_folder}/clleak_pytest.py" COPYONLY)
install(FILES pytest/clleak_pytest.py DESTINATION "${pytest_folder}")

set(platform cli/platform/${clleak_system})
# The code that goes through ledgers and debug information, which may be large.
file(GLOB core_sources CONFIGURE_DEPENDS cli/analysis/*.cpp cli/evidence/*.cpp cli/findings/*.cpp
  cli/model/*.cpp cli/read/input_file.cpp cli/read/ledger_*.cpp cli/symbols/*.cpp
  ${platform}/read/*.cpp ${platform}/symbols/*.cpp)
# This one reads the baseline, so it goes with the JSON reader.
list(FILTER core_sources EXCLUDE REGEX "/acceptance_files\\.cpp$")
add_library(clleak_cli_core STATIC ${core_sources})
# libiberty defines macros that could break other code.
set_source_files_properties(cli/model/rust_names.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
clleak_unity_build(clleak_cli_core)
target_compile_definitions(clleak_cli_core PRIVATE CLLEAK_LAYER_NAME="$<TARGET_FILE_NAME:clleak_layer>")
target_link_libraries(clleak_cli_core PUBLIC clleak_common fmt::fmt-header-only
  PRIVATE Libiberty::Libiberty ZLIB::ZLIB)
include(cmake/EmbedKindPages.cmake)

# The rest is mostly templates from CLI11 and the JSON library, and no run spends its time there.
# Each of those heavy headers is in one unit only, and -O1 compiles them in two thirds of the time.
file(GLOB sources CONFIGURE_DEPENDS cli/*/*.cpp ${platform}/*/*.cpp)
list(REMOVE_ITEM sources ${core_sources})
add_library(clleak_cli STATIC ${sources})
file(GLOB with_json CONFIGURE_DEPENDS cli/output/*.cpp cli/read/*.cpp)
list(REMOVE_ITEM with_json ${core_sources})
set_source_files_properties(${with_json} PROPERTIES UNITY_GROUP reports)
clleak_unity_build(clleak_cli)
target_compile_options(clleak_cli PRIVATE $<$<CONFIG:Release>:-O1>)
target_compile_definitions(clleak_cli PRIVATE
  CLLEAK_LAYER_FROM_EXECUTABLE="${clleak_bin_to_layer}/$<TARGET_FILE_NAME:clleak_layer>"
  CLLEAK_INTERPOSER_FROM_EXECUTABLE="${clleak_bin_to_layer}/libclleak_heap.so"
  CLLEAK_STAND_IN_NAME="$<TARGET_FILE_NAME:clleak_stand_in>"
  CLLEAK_STAND_IN_FROM_EXECUTABLE="${clleak_bin_to_layer}/${clleak_stand_in_folder}")
target_link_libraries(clleak_cli
  PUBLIC clleak_cli_core
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json OpenCL::Headers)
include(cmake/EmbedPage.cmake)

add_executable(clleak cli/main.cpp)
target_link_libraries(clleak PRIVATE clleak_cli)
set_target_properties(clleak PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${clleak_bin_dir}$<0:>")
add_dependencies(clleak clleak_layer clleak_stand_in)
add_executable(clleak::clleak ALIAS clleak)

install(TARGETS clleak EXPORT clleak RUNTIME DESTINATION "${clleak_bin_dir}")
include(${platform}/cli.cmake)
