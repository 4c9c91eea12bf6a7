# Sets PoCL_ICD_FILE, the file through which a loader finds PoCL.
find_file(PoCL_ICD_FILE pocl.icd PATHS /etc/OpenCL/vendors PATH_SUFFIXES etc/OpenCL/vendors
  NO_CMAKE_FIND_ROOT_PATH)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(PoCL REQUIRED_VARS PoCL_ICD_FILE)
