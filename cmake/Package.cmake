# The public headers, the CMake package, and CPack's packages.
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
include(cmake/${clleak_system}/Packages.cmake)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_PACKAGE_CONTACT "The clleak project")
  set(CPACK_PACKAGE_FILE_NAME "clleak-${PROJECT_VERSION}-${clleak_system}-${CMAKE_SYSTEM_PROCESSOR}")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
