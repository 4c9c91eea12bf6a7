target_link_libraries(clleak_cli_core PRIVATE backtrace dbghelp)
target_link_options(clleak PRIVATE LINKER:--gc-sections)
# windows.h defines macros that would break other code.
file(GLOB with_windows_h CONFIGURE_DEPENDS ${platform}/*/*.cpp)
set_source_files_properties(${with_windows_h} PROPERTIES UNITY_GROUP windows)
