list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/cmake")
find_package(CLI11 REQUIRED)
set(CURSES_NEED_NCURSES ON)
set(CURSES_NEED_WIDE ON)
find_package(Curses REQUIRED)
find_package(Dygraphs)
find_package(fmt REQUIRED)
find_package(Libdw REQUIRED)
find_package(Libiberty REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

add_subdirectory(interposer)
add_subdirectory(stand_in)

# The plug-in finds the layer in the folder above its own.
set(pytest_folder "${clleak_layer_dir}/pytest")
configure_file(pytest/clleak_pytest.py "${PROJECT_BINARY_DIR}/${pytest_folder}/clleak_pytest.py" COPYONLY)
install(FILES pytest/clleak_pytest.py DESTINATION "${pytest_folder}")

# The code that goes through ledgers and debug information, which may be large.
file(GLOB core_sources CONFIGURE_DEPENDS cli/analysis/*.cpp cli/evidence/*.cpp cli/findings/*.cpp
  cli/model/*.cpp cli/read/input_file.cpp cli/read/ledger_*.cpp cli/symbols/*.cpp)
# This one reads the baseline, so it goes with the JSON reader.
list(FILTER core_sources EXCLUDE REGEX "/acceptance_files\\.cpp$")
add_library(clleak_cli_core STATIC ${core_sources})
# libiberty defines macros that could break other code.
set_source_files_properties(cli/model/rust_names.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
clleak_unity_build(clleak_cli_core)
target_link_libraries(clleak_cli_core PUBLIC clleak_common fmt::fmt-header-only
  PRIVATE Libdw::Libdw Libiberty::Libiberty ZLIB::ZLIB)
include(cmake/EmbedKindPages.cmake)

# The rest is mostly templates from CLI11 and the JSON library, and no run spends its time there.
# Each of those heavy headers is in one unit only, and -O1 compiles them in two thirds of the time.
file(GLOB sources CONFIGURE_DEPENDS cli/*/*.cpp)
list(REMOVE_ITEM sources ${core_sources})
add_library(clleak_cli STATIC ${sources})
file(GLOB with_json CONFIGURE_DEPENDS cli/output/*.cpp cli/read/*.cpp)
list(REMOVE_ITEM with_json ${core_sources})
set_source_files_properties(${with_json} PROPERTIES UNITY_GROUP reports)
# Curses defines macros that would break other code.
set_source_files_properties(cli/top/screen.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
clleak_unity_build(clleak_cli)
target_compile_options(clleak_cli PRIVATE $<$<CONFIG:Release>:-O1>)
target_compile_definitions(clleak_cli PRIVATE
  CLLEAK_LAYER_FROM_EXECUTABLE="${clleak_bin_to_layer}/$<TARGET_FILE_NAME:clleak_layer>"
  CLLEAK_INTERPOSER_FROM_EXECUTABLE="${clleak_bin_to_layer}/$<TARGET_FILE_NAME:clleak_heap>"
  CLLEAK_STAND_IN_FROM_EXECUTABLE="${clleak_bin_to_layer}/${clleak_stand_in_folder}")
target_link_libraries(clleak_cli
  PUBLIC clleak_cli_core
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json OpenCL::Headers ${CURSES_LIBRARIES})
target_include_directories(clleak_cli SYSTEM PRIVATE ${CURSES_INCLUDE_DIRS})
include(cmake/EmbedPage.cmake)

add_executable(clleak cli/main.cpp)
target_link_libraries(clleak PRIVATE clleak_cli)
# For the tarball, which must run on an older glibc than it was built on. Debian 12's libstdc++ needs
# glibc 2.36, but only in code that clleak never calls, and that the linker can therefore drop.
target_link_options(clleak PRIVATE "$<$<CONFIG:Release>:-static-libstdc++;LINKER:--gc-sections>")
set_target_properties(clleak PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${clleak_bin_dir}$<0:>")
add_dependencies(clleak clleak_heap clleak_layer clleak_stand_in)
add_executable(clleak::clleak ALIAS clleak)

add_executable(clleak_write_manual manual/write_manual.cpp)
target_link_libraries(clleak_write_manual PRIVATE clleak_common fmt::fmt-header-only)
add_custom_command(OUTPUT clleak.1 clleak.bash
  COMMAND clleak_write_manual clleak.1 clleak.bash DEPENDS clleak_write_manual)
add_custom_target(clleak_manual ALL DEPENDS clleak.1 clleak.bash)

# For manual/refresh.py. The tests ask for it.
add_executable(clleak_print_table EXCLUDE_FROM_ALL manual/print_table.cpp manual/json_tables.cpp)
target_link_libraries(clleak_print_table PRIVATE clleak_common fmt::fmt-header-only
  nlohmann_json::nlohmann_json)
target_compile_options(clleak_print_table PRIVATE -O0)

install(TARGETS clleak EXPORT clleak RUNTIME DESTINATION "${clleak_bin_dir}")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/clleak.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/clleak.bash" RENAME clleak
  DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
