list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/cmake")
find_package(CLI11 REQUIRED)
set(CURSES_NEED_NCURSES ON)
set(CURSES_NEED_WIDE ON)
find_package(Curses REQUIRED)
find_package(Dygraphs REQUIRED)
find_package(fmt REQUIRED)
find_package(Libdw REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(clleak_cli STATIC
  cli/accept/acceptance.cpp
  cli/accept/baseline.cpp
  cli/accept/causes.cpp
  cli/accept/suppressions.cpp
  cli/command_line.cpp
  cli/doctor/examination.cpp
  cli/doctor_command.cpp
  cli/findings/analysis.cpp
  cli/findings/backlog.cpp
  cli/findings/bounds.cpp
  cli/findings/churn.cpp
  cli/findings/creation_sites.cpp
  cli/findings/driver_growth.cpp
  cli/findings/driver_held.cpp
  cli/findings/freed_in_use.cpp
  cli/findings/growth.cpp
  cli/findings/held_objects.cpp
  cli/findings/late_call.cpp
  cli/findings/leak.cpp
  cli/findings/live_at_death.cpp
  cli/findings/misuse_sites.cpp
  cli/findings/null_handle.cpp
  cli/findings/open_mapping.cpp
  cli/findings/over_release.cpp
  cli/findings/pairing.cpp
  cli/findings/path_counts.cpp
  cli/findings/process_views.cpp
  cli/findings/queue_groups.cpp
  cli/findings/queue_verdicts.cpp
  cli/findings/stalled.cpp
  cli/findings/suspects.cpp
  cli/findings/unfinished_at_exit.cpp
  cli/findings/unsynchronised.cpp
  cli/findings/use_after_release.cpp
  cli/findings/wrong_type.cpp
  cli/html/html_report.cpp
  cli/installation.cpp
  cli/read/ledger_files.cpp
  cli/read/ledger_reader.cpp
  cli/report/json_report.cpp
  cli/report/merge.cpp
  cli/report/output_file.cpp
  cli/report/outputs.cpp
  cli/report/painter.cpp
  cli/report/regroup.cpp
  cli/report/report.cpp
  cli/report/sarif_report.cpp
  cli/report/text_report.cpp
  cli/report/wording.cpp
  cli/report_command.cpp
  cli/run/child.cpp
  cli/run/environment.cpp
  cli/run/live_warnings.cpp
  cli/run/run_folder.cpp
  cli/run_command.cpp
  cli/symbols/call_paths.cpp
  cli/symbols/dwarf_index.cpp
  cli/symbols/function_names.cpp
  cli/symbols/module_symbols.cpp
  cli/top/page.cpp
  cli/top/screen.cpp
  cli/top/watch.cpp
  cli/top_command.cpp)
target_include_directories(clleak_cli PUBLIC "${PROJECT_SOURCE_DIR}")
target_compile_definitions(clleak_cli PRIVATE
  CLLEAK_LAYER_FROM_EXECUTABLE="${clleak_bin_to_layer}/$<TARGET_FILE_NAME:clleak_layer>")
target_link_libraries(clleak_cli
  PUBLIC clleak_shared fmt::fmt
  PRIVATE CLI11::CLI11 Libdw::Libdw nlohmann_json::nlohmann_json OpenCL::Headers ${CURSES_LIBRARIES}
  ${CMAKE_DL_LIBS})
target_include_directories(clleak_cli SYSTEM PRIVATE ${CURSES_INCLUDE_DIRS})
include(cmake/EmbedPage.cmake)

add_executable(clleak cli/main.cpp)
target_link_libraries(clleak PRIVATE clleak_cli)
set_target_properties(clleak PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${clleak_bin_dir}$<0:>")
add_dependencies(clleak clleak_layer)
add_executable(clleak::clleak ALIAS clleak)

add_executable(clleak_write_manual manual/write_manual.cpp)
target_include_directories(clleak_write_manual PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(clleak_write_manual PRIVATE clleak_shared fmt::fmt)
add_custom_command(OUTPUT clleak.1 clleak.bash
  COMMAND clleak_write_manual clleak.1 clleak.bash DEPENDS clleak_write_manual)
add_custom_target(clleak_manual ALL DEPENDS clleak.1 clleak.bash)

install(TARGETS clleak EXPORT clleak RUNTIME DESTINATION "${clleak_bin_dir}")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/clleak.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/clleak.bash" RENAME clleak
  DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
