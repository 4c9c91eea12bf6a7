# What --heap preloads. It goes into every process of a run, so it needs nothing but the C library.
add_library(clleak_heap MODULE allocation_hooks.cpp early_listener.cpp events.cpp mapping_hooks.cpp
  next.cpp thread_hooks.cpp "${PROJECT_SOURCE_DIR}/common/platform/linux/interposing.cpp")
clleak_unity_build(clleak_heap)
target_include_directories(clleak_heap PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(clleak_heap PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# It runs before any sanitizer has started. And in every kind of build it must be optimised, since
# its jumps keep its frames off the program's stacks.
target_compile_options(clleak_heap PRIVATE -O2 -fno-sanitize=all -U_GLIBCXX_ASSERTIONS
  -fno-exceptions -fno-rtti -fno-builtin -fasynchronous-unwind-tables)
# separate-code: withdraw_export writes to the symbol table, which must share no page with code.
target_link_options(clleak_heap PRIVATE -fno-sanitize=all
  "LINKER:--as-needed,-z,now,-z,separate-code,-z,defs")
set_target_properties(clleak_heap PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${clleak_layer_dir}$<0:>")

install(TARGETS clleak_heap LIBRARY DESTINATION "${clleak_layer_dir}")
