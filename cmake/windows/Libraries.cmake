# The libraries that the product is built with. Everything is linked statically, so that it needs
# only Windows' own DLLs. Of these, only zlib has a package for MinGW.
list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/tools/cmake")
add_link_options(-static)
add_compile_options(-Wa,-mbig-obj)
add_compile_definitions(_WIN32_WINNT=0x0A00 NOMINMAX WIN32_LEAN_AND_MEAN)
set(ZLIB_USE_STATIC_LIBS ON)
find_package(ZLIB REQUIRED)

# Headers serve any system. But the host keeps its own C library's beside them, so each folder gets a
# link in the build tree.
set(clleak_linked_headers "${PROJECT_BINARY_DIR}/linked-headers")
file(MAKE_DIRECTORY "${clleak_linked_headers}")
function(clleak_header_library target header)
  get_filename_component(folder "${header}" DIRECTORY)
  find_path(${folder}_HEADERS "${header}" PATHS /usr/include NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  file(CREATE_LINK "${${folder}_HEADERS}/${folder}" "${clleak_linked_headers}/${folder}" SYMBOLIC)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE "${clleak_linked_headers}")
  target_compile_definitions(${target} INTERFACE ${ARGN})
endfunction()
clleak_header_library(CLI11::CLI11 CLI/App.hpp)
clleak_header_library(fmt::fmt-header-only fmt/format.h FMT_HEADER_ONLY)
clleak_header_library(nlohmann_json::nlohmann_json nlohmann/json.hpp)
clleak_header_library(OpenCL::Headers CL/cl_icd.h)
set(OpenCLHeaders_INCLUDE_DIR "${CL_HEADERS}")
clleak_header_library(spdlog::spdlog_header_only spdlog/logger.h)

# libbacktrace and the demangler for Rust are built from the copies that come with gdb's source.
find_file(GdbSource_ARCHIVE gdb.tar.xz PATHS /usr/src NO_CMAKE_FIND_ROOT_PATH REQUIRED)
set(clleak_gdb_source "${PROJECT_BINARY_DIR}/gdb")
if(NOT EXISTS "${clleak_gdb_source}/config.h")
  file(ARCHIVE_EXTRACT INPUT "${GdbSource_ARCHIVE}" DESTINATION "${PROJECT_BINARY_DIR}"
    PATTERNS gdb/include gdb/libbacktrace gdb/libiberty)
  file(TOUCH "${clleak_gdb_source}/backtrace-supported.h")
  file(WRITE "${clleak_gdb_source}/config.h" "#define HAVE_DECL_STRNLEN 1\n#define HAVE_STRING_H 1\n")
endif()
function(clleak_library_from_gdb target folder)
  list(TRANSFORM ARGN PREPEND "${clleak_gdb_source}/${folder}/" OUTPUT_VARIABLE sources)
  add_library(${target} STATIC ${sources})
  target_include_directories(${target} PRIVATE "${clleak_gdb_source}")
  target_include_directories(${target} SYSTEM PUBLIC "${clleak_gdb_source}/include"
    "${clleak_gdb_source}/${folder}")
  target_compile_options(${target} PRIVATE -w -O2)
endfunction()
clleak_library_from_gdb(backtrace libbacktrace alloc.c dwarf.c fileline.c pecoff.c read.c sort.c state.c)
clleak_library_from_gdb(iberty libiberty rust-demangle.c safe-ctype.c)
add_library(Libiberty::Libiberty ALIAS iberty)

# And those that the demos and the tests need too. Any loader will do when they run.
macro(clleak_find_opencl)
  clleak_header_library(OpenCL::HeadersCpp CL/opencl.hpp)
  list(JOIN clleak_opencl_functions "\n" exports)
  file(CONFIGURE OUTPUT OpenCL.def CONTENT "LIBRARY OpenCL.dll\nEXPORTS\n${exports}\n")
  execute_process(COMMAND "${CMAKE_DLLTOOL}" --input-def OpenCL.def --output-lib libOpenCL.new
    WORKING_DIRECTORY "${PROJECT_BINARY_DIR}" COMMAND_ERROR_IS_FATAL ANY)
  file(COPY_FILE "${PROJECT_BINARY_DIR}/libOpenCL.new" "${PROJECT_BINARY_DIR}/libOpenCL.a" ONLY_IF_DIFFERENT)
  add_library(OpenCL::OpenCL STATIC IMPORTED)
  set_target_properties(OpenCL::OpenCL PROPERTIES IMPORTED_LOCATION "${PROJECT_BINARY_DIR}/libOpenCL.a"
    INTERFACE_LINK_LIBRARIES OpenCL::Headers)
endmacro()
