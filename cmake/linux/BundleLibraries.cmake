# CPack runs this on the files of each package. It gives the tarball its own copies of the libraries
# that a Linux system may lack, so that it needs only glibc and libgcc_s.
if(NOT CPACK_GENERATOR STREQUAL "TGZ")
  return()
endif()
find_program(patchelf patchelf REQUIRED)
find_program(dpkg_query dpkg-query)

set(root "${CPACK_TEMPORARY_DIRECTORY}")
set(folder "${root}/${CPACK_CLLEAK_LAYER_DIR}/bundled")
set(executable "${root}/${CPACK_CLLEAK_BIN_DIR}/clleak")
set(layer "${root}/${CPACK_CLLEAK_LAYER_DIR}/libclleak_layer.so")
set(CMAKE_GET_RUNTIME_DEPENDENCIES_PLATFORM linux+elf)
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${executable}" MODULES "${layer}"
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|pthread|rt|gcc_s)\\.so"
  RESOLVED_DEPENDENCIES_VAR libraries)

function(patch)
  execute_process(COMMAND "${patchelf}" ${ARGV} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(copy_licence library)
  get_filename_component(name "${library}" NAME)
  execute_process(COMMAND "${dpkg_query}" --search "*/${name}" OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  set(licence "/usr/share/doc/${package}/copyright")
  if(package AND EXISTS "${licence}")
    file(COPY_FILE "${licence}" "${root}/${CPACK_CLLEAK_DOC_DIR}/LICENSE.${package}")
  else()
    message(WARNING "Add the licence of ${library} to the tarball before you pass it on.")
  endif()
endfunction()

# The copies get names of their own. Otherwise a program that loads one of these libraries after the
# layer has started would get clleak's copy in place of the system's.
file(MAKE_DIRECTORY "${folder}")
set(copies "")
set(renamings "")
foreach(library IN LISTS libraries)
  get_filename_component(name "${library}" NAME)
  string(REGEX REPLACE "^lib(.*)" "libclleak_\\1" own_name "${name}")
  file(COPY_FILE "${library}" "${folder}/${own_name}")
  patch(--set-soname "${own_name}" "${folder}/${own_name}")
  list(APPEND copies "${folder}/${own_name}")
  list(APPEND renamings --replace-needed "${name}" "${own_name}")
  copy_licence("${library}")
endforeach()

foreach(file IN LISTS executable layer copies)
  get_filename_component(origin "${file}" DIRECTORY)
  file(RELATIVE_PATH to_copies "${origin}" "${folder}")
  patch(${renamings} "${file}")
  patch(--set-rpath "$ORIGIN/${to_copies}" "${file}")
endforeach()
