# Defines Libiberty::Libiberty, which has the demangler for Rust. It is always a static library.
find_path(Libiberty_INCLUDE_DIR demangle.h PATH_SUFFIXES libiberty)
find_library(Libiberty_LIBRARY iberty)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(Libiberty REQUIRED_VARS Libiberty_LIBRARY Libiberty_INCLUDE_DIR
  REASON_FAILURE_MESSAGE "Debian has it in libiberty-dev.")

if(Libiberty_FOUND AND NOT TARGET Libiberty::Libiberty)
  add_library(Libiberty::Libiberty STATIC IMPORTED)
  set_target_properties(Libiberty::Libiberty PROPERTIES
    IMPORTED_LOCATION "${Libiberty_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${Libiberty_INCLUDE_DIR}")
endif()
