add_subdirectory(interposer)
add_dependencies(clleak clleak_heap)

target_link_libraries(clleak_cli_core PRIVATE Libdw::Libdw)
# Curses defines macros that would break other code.
set_source_files_properties(${platform}/top/curses_display.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(clleak_cli PRIVATE ${CURSES_LIBRARIES})
target_include_directories(clleak_cli SYSTEM PRIVATE ${CURSES_INCLUDE_DIRS})
# For the tarball, which must run on an older glibc than it was built on. Debian 12's libstdc++ needs
# glibc 2.36, but only in code that clleak never calls, and that the linker can therefore drop.
target_link_options(clleak PRIVATE "$<$<CONFIG:Release>:-static-libstdc++;LINKER:--gc-sections>")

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

install(FILES "${CMAKE_CURRENT_BINARY_DIR}/clleak.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/clleak.bash" RENAME clleak
  DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
