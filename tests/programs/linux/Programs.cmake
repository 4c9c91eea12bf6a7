find_package(CLBlast REQUIRED)
find_library(Ffi_LIBRARY ffi REQUIRED)
target_link_libraries(scenarios PRIVATE ${Ffi_LIBRARY})

add_executable(clocked_memory scenario_main.cpp linux/clocked_memory.cpp)
target_link_libraries(clocked_memory PRIVATE clleak_clhpp)
target_include_directories(clocked_memory PRIVATE . "${PROJECT_SOURCE_DIR}")
target_link_options(clocked_memory PRIVATE LINKER:--export-dynamic)

add_executable(c_host linux/c_host.c)
target_link_libraries(c_host PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
# ASan looks for __cxa_throw only as the program starts, and the plug-in throws.
if(CMAKE_C_FLAGS MATCHES "-fsanitize=address")
  target_link_libraries(c_host PRIVATE -Wl,--no-as-needed stdc++)
endif()

foreach(name own_namespace reopen_loader)
  add_executable(${name} linux/${name}.c)
  target_link_libraries(${name} PRIVATE OpenCL::Headers ${CMAKE_DL_LIBS})
  target_compile_options(${name} PRIVATE -g)
endforeach()

add_executable(own_spdlog linux/own_spdlog.cpp)
target_link_libraries(own_spdlog PRIVATE OpenCL::OpenCL spdlog::spdlog)

# This is also loaded into programs that have no sanitizer.
add_library(full_disk MODULE linux/full_disk.c)
target_compile_options(full_disk PRIVATE -fno-sanitize=all -Wno-unused-parameter)
target_link_options(full_disk PRIVATE -fno-sanitize=all)

add_executable(blas linux/blas.cpp)
target_link_libraries(blas PRIVATE clleak_clhpp clblast)

add_build_of_inlined(split -O2 -g -gsplit-dwarf)
add_build_of_inlined(no_pie -O2 -g -fno-pie)
target_link_options(inlined_no_pie PRIVATE -no-pie)
add_build_of_inlined(asan -O1 -g -fno-sanitize=all -fsanitize=address)
target_link_options(inlined_asan PRIVATE -fno-sanitize=all -fsanitize=address)

add_executable(fork_under_asan linux/fork_under_asan.c)
target_link_libraries(fork_under_asan PRIVATE OpenCL::OpenCL)
target_compile_options(fork_under_asan PRIVATE -fno-sanitize=all -fsanitize=address)
target_link_options(fork_under_asan PRIVATE -fno-sanitize=all -fsanitize=address)

# The tests of these need a plain build.
if(NOT CLLEAK_TEST_SPEC)
  add_subdirectory(java)

  add_library(own_new MODULE linux/own_new.cpp)
  foreach(name own_malloc own_new_host)
    add_executable(${name} linux/${name}.c)
    target_link_libraries(${name} PRIVATE OpenCL::OpenCL Threads::Threads ${CMAKE_DL_LIBS})
  endforeach()
  target_compile_definitions(own_malloc PRIVATE _GNU_SOURCE)
  file(CONFIGURE OUTPUT static_program.c CONTENT "int main(void) { return 0; }\n")
  add_executable(static_program "${CMAKE_CURRENT_BINARY_DIR}/static_program.c")
  target_link_options(static_program PRIVATE -static)

  find_package(GTest REQUIRED)
  add_executable(google_tests linux/google_tests.cpp)
  target_link_libraries(google_tests PRIVATE clleak::headers OpenCL::OpenCL GTest::gtest)
  target_compile_options(google_tests PRIVATE -g)

  foreach(version older newer)
    add_library(shared_${version} SHARED linux/shared_library.c)
    set_target_properties(shared_${version} PROPERTIES OUTPUT_NAME shared
      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${version}$<0:>")
  endforeach()
  target_compile_definitions(shared_newer PRIVATE NEWER)
  # It passes the loader's look-ups on to the fake driver, which it links.
  add_library(choosy_driver MODULE linux/shared_library.c)
  target_compile_definitions(choosy_driver PRIVATE DRIVER)
  target_link_libraries(choosy_driver PRIVATE shared_newer -Wl,--no-as-needed $<TARGET_FILE:fake_driver>)
  add_dependencies(choosy_driver fake_driver)
  add_executable(with_older_library rebuilt.c)
  target_link_libraries(with_older_library PRIVATE OpenCL::OpenCL -Wl,--no-as-needed shared_older)
endif()

add_executable(leak_under_asan linux/leak_under_asan.c)
target_link_libraries(leak_under_asan PRIVATE OpenCL::OpenCL)
target_compile_options(leak_under_asan PRIVATE -g -fno-sanitize=all -fsanitize=address)
target_link_options(leak_under_asan PRIVATE -fno-sanitize=all -fsanitize=address)
