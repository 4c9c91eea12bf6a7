# A DLL exports all that it has, and would export the static libraries too.
foreach(library chain_library exit_cache)
  target_link_options(${library} PRIVATE LINKER:--exclude-libs,ALL)
endforeach()

# What the tests take from a Unix system. ci/windows.sh puts the folder in PATH.
foreach(name echo true)
  add_executable(command_${name} windows/${name}.c)
  set_target_properties(command_${name} PROPERTIES OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/path")
endforeach()

target_sources(scenarios PRIVATE windows/spurious_wakes.c)
target_link_options(scenarios PRIVATE LINKER:--wrap=pthread_cond_wait)
target_compile_definitions(scenarios PRIVATE STAND_IN_NAME="$<TARGET_FILE_NAME:clleak_stand_in>")

add_library(early_library SHARED windows/early_library.cpp)
target_link_libraries(early_library PRIVATE clleak_clhpp)
add_executable(early_host windows/early_host.c)
target_link_libraries(early_host PRIVATE early_library)

# The tests cannot run these tools under Wine. The debug file is also where --debug-dir finds it.
add_custom_command(TARGET inlined_O2 POST_BUILD
  COMMAND "${CMAKE_COMMAND}" -E make_directory symbols
  COMMAND "${CMAKE_OBJCOPY}" --only-keep-debug inlined_O2.exe symbols/inlined.debug
  COMMAND "${CMAKE_OBJCOPY}" --strip-all inlined_O2.exe inlined_stripped.exe
  COMMAND "${CMAKE_OBJCOPY}" --strip-all --add-gnu-debuglink=symbols/inlined.debug inlined_O2.exe
    symbols/inlined_linked.exe)

# Clang writes PDB files, with the names of MinGW's compiler or with those of Microsoft's. There is
# no C runtime here for the second, so neither has one.
function(add_build_with_pdb abi)
  set(name inlined_pdb_${abi})
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/inlined.cpp")
  add_custom_command(OUTPUT ${name}.exe DEPENDS "${source}" VERBATIM
    COMMAND clang++-14 --target=x86_64-pc-windows-${abi} -g -gcodeview -fdebug-prefix-map=/=${drive}/
      -ffreestanding -fno-exceptions -funwind-tables -U_MSC_VER -isystem "${clleak_linked_headers}"
      -include "${CMAKE_CURRENT_SOURCE_DIR}/windows/no_runtime.h" -c "${source}" -o ${name}.obj
    COMMAND lld-link-14 -lldmingw -debug -entry:mainCRTStartup -subsystem:console ${name}.obj
      "${PROJECT_BINARY_DIR}/libOpenCL.a" /usr/x86_64-w64-mingw32/lib/libkernel32.a)
  add_custom_target(pdb_${abi} ALL DEPENDS ${name}.exe)
endfunction()
add_build_with_pdb(gnu)
add_build_with_pdb(msvc)
