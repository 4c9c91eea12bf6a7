# An injected import asks for export 1.
target_sources(clleak_stand_in PRIVATE "${CMAKE_CURRENT_LIST_DIR}/exports.def")
target_link_options(clleak_stand_in PRIVATE LINKER:--entry=clleak_dll_entry,--gc-sections)
install(TARGETS clleak_stand_in RUNTIME DESTINATION "${folder}")
