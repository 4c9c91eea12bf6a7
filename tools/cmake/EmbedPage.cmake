# Joins the HTML report's parts and its chart library into clleak::page_template.
function(read_parts variable)
  set(joined "")
  foreach(part IN LISTS ARGN)
    get_filename_component(part "${part}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_SOURCE_DIR}/cli/output/page")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${part}")
    file(READ "${part}" text)
    string(APPEND joined "${text}")
  endforeach()
  set(${variable} "${joined}" PARENT_SCOPE)
endfunction()

read_parts(style page.css)
read_parts(script common.js processes.js verdict.js time_axis.js timelines.js findings.js lists.js
  memory_lines.js memory_plot.js memory.js flame_measures.js flame.js main.js)
set(charts "")
if(Dygraphs_FOUND)
  read_parts(charts "${Dygraphs_SCRIPT}")
else()
  message(WARNING "dygraphs was not found, so the HTML report will have no timelines. To add them, "
    "install it (Debian: libjs-dygraphs), or set Dygraphs_SCRIPT to a dygraph.min.js.")
endif()
string(REGEX REPLACE "//# sourceMappingURL=[^\n]*" "" charts "${charts}")
read_parts(page page.html)
string(CONFIGURE "${page}" page @ONLY)
file(CONFIGURE OUTPUT page_template.cpp @ONLY CONTENT
  "namespace clleak {\nconst char* page_template() { return R\"page(@page@)page\"; }\n}\n")
target_sources(clleak_cli PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/page_template.cpp")
set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/page_template.cpp" PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "-Wno-overlength-strings;-Wno-trigraphs")
