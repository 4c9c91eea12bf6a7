# What the layer, the stand-in and the CLI share.
add_library(clleak_common STATIC
  ledger/folder.cpp
  ledger/run_protocol.cpp
  options/option_table.cpp
  options/options_variable.cpp
  platform/ancestors.cpp
  platform/child_process.cpp
  platform/files.cpp
  platform/growing_file.cpp
  platform/helper_process.cpp
  platform/interruption.cpp
  platform/library_search.cpp
  platform/mappings.cpp
  platform/modules.cpp
  platform/own_memory.cpp
  platform/processes.cpp
  platform/rebinding.cpp
  platform/sandbox.cpp
  platform/short_lock.cpp
  platform/side_stack.cpp
  platform/sockets.cpp
  platform/standard_streams.cpp
  platform/terminal.cpp)
target_include_directories(clleak_common PUBLIC "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(clleak_common PUBLIC CLLEAK_VERSION="${PROJECT_VERSION}")
target_link_libraries(clleak_common PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
# With a section for each function, the layer's linker drops those that only the CLI calls.
target_compile_options(clleak_common PRIVATE -ffunction-sections -fdata-sections)
set_target_properties(clleak_common PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
clleak_unity_build(clleak_common)
