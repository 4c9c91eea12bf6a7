# A libOpenCL that starts the layer, for programs whose own loader cannot.
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${exports}")
file(READ "${exports}" functions)
string(REGEX MATCHALL "cl[A-Z][A-Za-z0-9]+" functions "${functions}")
list(JOIN functions ") visit(" functions)
file(CONFIGURE OUTPUT generated/stand_in_functions.inc @ONLY
  CONTENT "#define FOR_EACH_FUNCTION(visit) visit(@functions@)\n")

add_library(clleak_stand_in SHARED entry_points.cpp real_loader.cpp routes.cpp)
clleak_unity_build(clleak_stand_in)
target_include_directories(clleak_stand_in PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
target_compile_definitions(clleak_stand_in PRIVATE CL_TARGET_OPENCL_VERSION=300
  CLLEAK_LAYER_FROM_STAND_IN="../$<TARGET_FILE_NAME:clleak_layer>")
target_compile_options(clleak_stand_in PRIVATE -Wno-deprecated-declarations)
target_link_libraries(clleak_stand_in PRIVATE clleak_common OpenCL::Headers)
# It brings no library that the program would not have loaded, and the layer keeps pointers to it.
target_link_options(clleak_stand_in PRIVATE -static-libstdc++ -static-libgcc
  "LINKER:-z,nodelete,-z,now,--gc-sections,--version-script=${exports}")
set(folder "${clleak_layer_dir}/${clleak_stand_in_folder}")
set_target_properties(clleak_stand_in PROPERTIES
  OUTPUT_NAME OpenCL
  SUFFIX .so.1
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  LINK_DEPENDS "${exports}"
  SKIP_BUILD_RPATH ON
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}$<0:>")
add_dependencies(clleak_stand_in clleak_layer)

# On one machine the two names may lead to different loaders. Through a link, the dynamic linker
# would load the stand-in once for both, so the second name is a copy.
set(second_name "${PROJECT_BINARY_DIR}/${folder}/libOpenCL.so")
add_custom_command(TARGET clleak_stand_in POST_BUILD BYPRODUCTS "${second_name}"
  COMMAND "${CMAKE_COMMAND}" -E copy "$<TARGET_FILE:clleak_stand_in>" "${second_name}")

install(TARGETS clleak_stand_in LIBRARY DESTINATION "${folder}")
install(FILES "${second_name}" DESTINATION "${folder}")
