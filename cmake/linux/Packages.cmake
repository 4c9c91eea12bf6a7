# The executable also has libiberty's demangler for Rust linked in.
install(FILES /usr/share/doc/libiberty-dev/copyright RENAME LICENSE.libiberty
  DESTINATION "${clleak_doc_dir}" OPTIONAL)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PRE_BUILD_SCRIPTS "${PROJECT_SOURCE_DIR}/cmake/linux/BundleLibraries.cmake")
set(CPACK_CLLEAK_BIN_DIR "${clleak_bin_dir}")
set(CPACK_CLLEAK_LAYER_DIR "${clleak_layer_dir}")
set(CPACK_CLLEAK_DOC_DIR "${clleak_doc_dir}")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "It follows every create, retain, release and enqueue, and names the line\nthat leaked an object, misused a handle or let unfinished work pile up.")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ocl-icd-libopencl1 | libopencl1")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libdebuginfod1)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
