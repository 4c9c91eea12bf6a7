# The demos, each edited as the first sentence of clleak's advice for it says.

# Takes a demo's name, and pairs of a text in it and the text to put before that.
function(add_advised_demo name)
  set(original "${PROJECT_SOURCE_DIR}/tools/demos/${name}.cpp")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${original}")
  file(READ "${original}" source)
  math(EXPR last "${ARGC} - 1")
  foreach(place RANGE 1 ${last} 2)
    math(EXPR addition "${place} + 1")
    string(REPLACE "${ARGV${place}}" "${ARGV${addition}} ${ARGV${place}}" source "${source}")
  endforeach()
  file(CONFIGURE OUTPUT advised/${name}.cpp CONTENT "@source@" @ONLY)
  add_executable(advised_${name} "${CMAKE_CURRENT_BINARY_DIR}/advised/${name}.cpp")
  target_link_libraries(advised_${name} PRIVATE clleak_clhpp)
  target_include_directories(advised_${name} PRIVATE "${PROJECT_SOURCE_DIR}/tools/demos")
endfunction()

add_advised_demo(extra_retain "}\n\n}  // namespace" "clReleaseKernel(kernel());")
add_advised_demo(lost_across_functions
  "return spectrum;\n  }" "clReleaseMemObject(even); clReleaseMemObject(odd);")
add_advised_demo(allocate_in_loop
  "float result = 0;" "std::array<cl::Buffer, 7> terms;"
  "std::array<cl::Buffer, 7> terms;\n    for" "//"
  "terms[i] = cl::Buffer(" "if (pass == 0)")
