# clleak_add_test(NAME name COMMAND program [args...] [SUPPRESSIONS file...] [BASELINE file]
#                 [OPTIONS option...] [WORKING_DIRECTORY folder])
#
# As add_test, but the test runs under clleak. The program may be a target. Files are relative to
# the current source folder.
function(clleak_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;BASELINE;WORKING_DIRECTORY"
    "COMMAND;SUPPRESSIONS;OPTIONS")
  if(NOT DEFINED arg_NAME OR NOT DEFINED arg_COMMAND OR DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: clleak_add_test(NAME name COMMAND program [args...] ...)")
  endif()

  foreach(file IN LISTS arg_SUPPRESSIONS)
    get_filename_component(file "${file}" ABSOLUTE)
    list(APPEND arg_OPTIONS "--suppressions=${file}")
  endforeach()
  if(DEFINED arg_BASELINE)
    get_filename_component(file "${arg_BASELINE}" ABSOLUTE)
    list(APPEND arg_OPTIONS "--baseline=${file}")
  endif()
  if(NOT DEFINED arg_WORKING_DIRECTORY)
    set(arg_WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  endif()

  list(POP_FRONT arg_COMMAND program)
  if(TARGET "${program}")
    set(program "$<TARGET_FILE:${program}>")
  endif()
  add_test(NAME "${arg_NAME}" COMMAND clleak::clleak ${arg_OPTIONS} -- "${program}" ${arg_COMMAND}
    WORKING_DIRECTORY "${arg_WORKING_DIRECTORY}")
endfunction()
