# A DLL exports all that it has, and would export the static libraries too.
foreach(library chain_library exit_cache)
  target_link_options(${library} PRIVATE LINKER:--exclude-libs,ALL)
endforeach()

# What the tests take from a Unix system. ci/windows.sh puts the folder in PATH.
foreach(name echo true)
  add_executable(command_${name} windows/${name}.c)
  set_target_properties(command_${name} PROPERTIES OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/path")
endforeach()
