# The public headers, the CMake package, and CPack's .deb and tarball.
add_library(clleak_headers INTERFACE)
add_library(clleak::headers ALIAS clleak_headers)
set_target_properties(clleak_headers PROPERTIES EXPORT_NAME headers)
target_include_directories(clleak_headers INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(clleak_headers INTERFACE ${CMAKE_DL_LIBS})
include(cmake/clleakAddTest.cmake)

set(clleak_package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/clleak")
set(clleak_doc_dir "${CMAKE_INSTALL_DATAROOTDIR}/doc/clleak")
include(CMakePackageConfigHelpers)
write_basic_package_version_file(clleakConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS clleak_headers EXPORT clleak)
install(EXPORT clleak NAMESPACE clleak:: FILE clleakTargets.cmake DESTINATION "${clleak_package_dir}")
install(FILES cmake/clleakConfig.cmake cmake/clleakAddTest.cmake
  "${PROJECT_BINARY_DIR}/clleakConfigVersion.cmake" DESTINATION "${clleak_package_dir}")
install(FILES include/clleak/clleak.h include/clleak/scope.hpp include/clleak/catch2.hpp
  include/clleak/gtest.hpp DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/clleak")
install(FILES CHANGELOG.md LICENSE README.md DESTINATION "${clleak_doc_dir}")
install(DIRECTORY docs DESTINATION "${clleak_doc_dir}")
install(FILES ci/example-workflow.yml DESTINATION "${clleak_doc_dir}/ci")
set(clleak_charts_licence /usr/share/doc/libjs-dygraphs/copyright)  # the executable embeds them
install(FILES "${clleak_charts_licence}" RENAME LICENSE.dygraphs DESTINATION "${clleak_doc_dir}" OPTIONAL)
# The executable also has libiberty's demangler for Rust linked in.
install(FILES /usr/share/doc/libiberty-dev/copyright RENAME LICENSE.libiberty
  DESTINATION "${clleak_doc_dir}" OPTIONAL)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_PACKAGE_CONTACT "The clleak project")
  set(CPACK_PACKAGE_FILE_NAME "clleak-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PRE_BUILD_SCRIPTS "${PROJECT_SOURCE_DIR}/cmake/BundleLibraries.cmake")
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
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
