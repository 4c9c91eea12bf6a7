list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/cmake")
find_package(Libunwind REQUIRED)

target_compile_definitions(clleak_layer_core PRIVATE
  CLLEAK_EXECUTABLE_FROM_LAYER="${clleak_layer_to_bin}/clleak")
target_compile_options(clleak_layer_core PRIVATE -fno-plt -ffunction-sections)
# libunwind also defines _Unwind_RaiseException. With libgcc_s ahead of it in the lookup order,
# nothing binds to those copies. The linker must keep it there before it has seen any need for it.
target_link_libraries(clleak_layer_core
  PRIVATE -Wl,--push-state,--no-as-needed,-lgcc_s,--pop-state Libunwind::Libunwind)
# nodelete: the last exit hook runs after the Khronos loader has closed its layers.
# A private libstdc++: loading the system's could keep the program from getting a newer one.
target_link_options(clleak_layer PRIVATE
  -static-libstdc++
  "LINKER:-z,nodelete,-z,now,--gc-sections,--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map")
set_target_properties(clleak_layer PROPERTIES LINK_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/exports.map")
