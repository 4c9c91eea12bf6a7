# The programs that the system tests audit. "// at: NAME" marks a line that a finding must name.

add_compile_options(-O0)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}$<0:>")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}$<0:>")

add_library(exit_cache SHARED exit_cache.cpp)
target_link_libraries(exit_cache PRIVATE clleak_clhpp)

add_library(chain_library SHARED chain_library.cpp)
target_link_libraries(chain_library PRIVATE OpenCL::OpenCL)
target_compile_options(chain_library PRIVATE -O2 -g0)

file(GLOB sources CONFIGURE_DEPENDS *_scenarios.cpp ${clleak_system}/*_scenarios.cpp)
list(FILTER sources EXCLUDE REGEX "/stub_[^/]*$")
add_executable(scenarios scenario_main.cpp system_header.cpp ${sources})
set_source_files_properties(system_header.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
clleak_unity_build(scenarios)
target_link_libraries(scenarios PRIVATE clleak::headers clleak_clhpp chain_library exit_cache
  Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(scenarios PRIVATE . "${PROJECT_SOURCE_DIR}")

add_executable(stub_scenarios scenario_main.cpp stub_driver.cpp stub_loader_scenarios.cpp
  stub_scenarios.cpp)
target_link_libraries(stub_scenarios PRIVATE OpenCL::Headers ${CMAKE_DL_LIBS})
target_compile_definitions(stub_scenarios PRIVATE CL_TARGET_OPENCL_VERSION=300)
target_compile_options(stub_scenarios PRIVATE -g)

foreach(name plugin other_plugin)
  add_library(${name} MODULE plugin.cpp)
  target_link_libraries(${name} PRIVATE clleak_clhpp)
endforeach()
target_compile_definitions(other_plugin PRIVATE OTHER)

function(add_frame_shapes name)
  add_library(frames_${name} MODULE frame_shapes.cpp)
  target_compile_options(frames_${name} PRIVATE ${ARGN})
  target_link_options(frames_${name} PRIVATE LINKER:--build-id)
endfunction()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  add_compile_options(-mbranch-protection=standard)  # as distributions build their packages
endif()
add_frame_shapes(O0 -DPADDING=200)
add_frame_shapes(O2 -O2 -DPADDING=200)
add_frame_shapes(O2_larger -O2 -DPADDING=600)
add_frame_shapes(pointers -O3 -fno-omit-frame-pointer -DPADDING=200)

add_library(counting_layer MODULE counting_layer.cpp)
target_link_libraries(counting_layer PRIVATE OpenCL::Headers)
target_compile_definitions(counting_layer PRIVATE CL_TARGET_OPENCL_VERSION=300)

add_executable(listened_tests listened_tests.cpp)
target_link_libraries(listened_tests PRIVATE clleak::headers OpenCL::OpenCL
  $<IF:$<EQUAL:${Catch2_VERSION_MAJOR},2>,Catch2::Catch2,Catch2::Catch2WithMain>)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS rebuilt.c)
file(READ rebuilt.c source)
file(CONFIGURE OUTPUT moved/rebuilt.c CONTENT "\n\nint added(void) { return 1; }\n@source@" @ONLY)
add_executable(first_build rebuilt.c)
add_executable(second_build "${CMAKE_CURRENT_BINARY_DIR}/moved/rebuilt.c")
foreach(build first_build second_build)
  target_link_libraries(${build} PRIVATE OpenCL::OpenCL)
  target_compile_options(${build} PRIVATE -g)
endforeach()

foreach(hash 7ba1c0ffee5d1e93 84e4b9d1019d547c)
  add_executable(rust_${hash} rust_names.c)
  target_link_libraries(rust_${hash} PRIVATE OpenCL::OpenCL)
  target_compile_definitions(rust_${hash} PRIVATE HASH="${hash}")
  target_compile_options(rust_${hash} PRIVATE -g)
endforeach()

include(AdvisedDemos.cmake)

# One source, built in each of the ways that change its debug information.
function(add_build_of_inlined name)
  add_executable(inlined_${name} inlined.cpp)
  target_link_libraries(inlined_${name} PRIVATE OpenCL::OpenCL)
  target_compile_options(inlined_${name} PRIVATE ${ARGN})
  target_link_options(inlined_${name} PRIVATE LINKER:--build-id)
endfunction()
add_build_of_inlined(O0 -g)
add_build_of_inlined(O2 -O2 -g)
add_build_of_inlined(g1 -O2 -g1)
add_build_of_inlined(dwarf4 -O2 -gdwarf-4)

add_library(unknown_python MODULE unknown_python.c)
add_library(jvm MODULE stub_jvm.c)

include(${clleak_system}/Programs.cmake)
