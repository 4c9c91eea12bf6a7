target_link_options(clleak_layer PRIVATE LINKER:--entry=clleak_dll_entry,--gc-sections)
