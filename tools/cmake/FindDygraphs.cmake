# Sets Dygraphs_SCRIPT, the chart library that the HTML report embeds.
find_file(Dygraphs_SCRIPT dygraph.min.js PATHS /usr/share PATH_SUFFIXES javascript/dygraphs
  share/javascript/dygraphs NO_CMAKE_FIND_ROOT_PATH)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(Dygraphs REQUIRED_VARS Dygraphs_SCRIPT)
