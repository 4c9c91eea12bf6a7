# ci/windows.sh runs the tests, since they need a Wine prefix with a loader in it.
find_file(Wine_OPENCL opencl.dll PATHS /usr/lib/x86_64-linux-gnu/wine/x86_64-windows
  NO_CMAKE_FIND_ROOT_PATH REQUIRED)
configure_file("${Wine_OPENCL}" loaders/wine/OpenCL.dll COPYONLY)

# GNU ld takes minutes over the many small sections of unoptimised code, and lld a second. Debian's
# GCC ignores -fuse-ld, so this takes the place of the program through which it runs its linker.
set(lld "${CMAKE_CURRENT_BINARY_DIR}/lld")
file(GENERATE OUTPUT "${lld}/collect2" CONTENT "#!/bin/sh\nexec ld.lld-14 \"$@\"\n"
  FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
foreach(target listened_tests system_tests unit_tests)
  target_link_options(${target} PRIVATE "-B${lld}")
endforeach()

target_compile_definitions(system_tests PRIVATE STAND_IN_NAME="$<TARGET_FILE_NAME:clleak_stand_in>")
