# ci/windows.sh runs the tests, since they need a Wine prefix with a loader in it.
find_file(Wine_OPENCL opencl.dll PATHS /usr/lib/x86_64-linux-gnu/wine/x86_64-windows
  NO_CMAKE_FIND_ROOT_PATH REQUIRED)
configure_file("${Wine_OPENCL}" loaders/wine/OpenCL.dll COPYONLY)
