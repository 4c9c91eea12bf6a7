clleak_header_library(Catch2::Catch2 catch2/catch.hpp)
set(Catch2_VERSION_MAJOR 2)
# Wine has the host's files there.
set(drive Z:)
add_compile_options("-fdebug-prefix-map=/=${drive}/")

# GNU ar is very slow over the many small sections of unoptimised code.
set(CMAKE_AR llvm-ar-14)
set(CMAKE_RANLIB llvm-ranlib-14)

# The tests and their programs are written for POSIX. This gives them the part that Windows can do.
set(posix "${CMAKE_CURRENT_SOURCE_DIR}/support/windows/posix")
foreach(header alloca.h dlfcn.h sys/mman.h sys/resource.h sys/wait.h)
  file(CONFIGURE OUTPUT posix/${header} CONTENT "")
endforeach()
add_library(test_posix STATIC "${posix}.cpp")
target_include_directories(test_posix PUBLIC "${CMAKE_CURRENT_BINARY_DIR}/posix")
target_compile_options(test_posix PUBLIC "SHELL:-include ${posix}.h")
target_link_options(test_posix PUBLIC LINKER:--wrap=raise)
link_libraries(test_posix)
