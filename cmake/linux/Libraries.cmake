# The libraries that the product is built with.
list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/tools/cmake")
find_package(CLI11 REQUIRED)
set(CURSES_NEED_NCURSES ON)
set(CURSES_NEED_WIDE ON)
find_package(Curses REQUIRED)
find_package(fmt REQUIRED)
find_package(Libdw REQUIRED)
find_package(Libiberty REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenCLHeaders REQUIRED)
find_package(spdlog REQUIRED)
find_package(ZLIB REQUIRED)

# And those that the demos and the tests need too.
macro(clleak_find_opencl)
  find_package(OpenCL REQUIRED)
  find_package(OpenCLHeadersCpp REQUIRED)
endmacro()
