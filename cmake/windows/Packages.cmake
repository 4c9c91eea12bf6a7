set(CPACK_GENERATOR ZIP)

# The licences of what is linked in. libbacktrace has its own at the top of each file.
foreach(package libcli11-dev libfmt-dev libiberty-dev libspdlog-dev libz-mingw-w64-dev mingw-w64-common
    nlohmann-json3-dev)
  install(FILES /usr/share/doc/${package}/copyright RENAME LICENSE.${package}
    DESTINATION "${clleak_doc_dir}" OPTIONAL)
endforeach()
file(READ "${clleak_gdb_source}/libbacktrace/backtrace.h" header)
string(FIND "${header}" "*/" end_of_licence)
string(SUBSTRING "${header}" 0 ${end_of_licence} licence)
file(WRITE "${PROJECT_BINARY_DIR}/LICENSE.libbacktrace" "${licence}*/\n")
install(FILES "${PROJECT_BINARY_DIR}/LICENSE.libbacktrace" DESTINATION "${clleak_doc_dir}")
