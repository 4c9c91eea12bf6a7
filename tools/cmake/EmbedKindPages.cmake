# Makes clleak::page_of from the pages in docs/findings.
file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/docs/findings/*.md")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
set(cases "")
foreach(page IN LISTS pages)
  get_filename_component(kind "${page}" NAME_WE)
  string(MAKE_C_IDENTIFIER "${kind}" kind)
  file(READ "${page}" text)
  # A link to another page leads nowhere from a terminal or from SARIF.
  string(REGEX REPLACE "\\[([^][]+)\\]\\([-a-z./#]+\\)" "\\1" text "${text}")
  string(APPEND cases "    case Kind::${kind}: return R\"page(${text})page\";\n")
endforeach()
file(CONFIGURE OUTPUT page_of_kind.cpp @ONLY CONTENT [[
#include "tools/cli/findings/kind_pages.hpp"

std::string_view clleak::page_of(Kind kind) {
  switch (kind) {  // Each kind needs a page in docs/findings.
@cases@  }
  return {};
}
]])
target_sources(clleak_cli_core PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/page_of_kind.cpp")
set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/page_of_kind.cpp" PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -Werror=switch)
