# It brings no library that the program would not have loaded, and the layer keeps pointers to it.
target_link_options(clleak_stand_in PRIVATE -static-libstdc++ -static-libgcc
  "LINKER:-z,nodelete,-z,now,--gc-sections,--version-script=${exports}")
set_target_properties(clleak_stand_in PROPERTIES
  OUTPUT_NAME OpenCL
  SUFFIX .so.1
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  LINK_DEPENDS "${exports}"
  SKIP_BUILD_RPATH ON)

# On one machine the two names may lead to different loaders. Through a link, the dynamic linker
# would load the stand-in once for both, so the second name is a copy.
set(second_name "${PROJECT_BINARY_DIR}/${folder}/libOpenCL.so")
add_custom_command(TARGET clleak_stand_in POST_BUILD BYPRODUCTS "${second_name}"
  COMMAND "${CMAKE_COMMAND}" -E copy "$<TARGET_FILE:clleak_stand_in>" "${second_name}")

install(FILES "${second_name}" DESTINATION "${folder}")
install(TARGETS clleak_stand_in LIBRARY DESTINATION "${folder}")
