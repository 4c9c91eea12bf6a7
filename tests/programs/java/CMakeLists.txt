# Panama.java needs a later JDK, which runs it from its source.
find_package(Java 17 REQUIRED COMPONENTS Development)
include(UseJava)
find_jar(Jna_JAR jna)
file(REAL_PATH "${Java_JAVAC_EXECUTABLE}" javac)
get_filename_component(home "${javac}/../.." ABSOLUTE)
set(clleak_java_home "${home}" CACHE INTERNAL "")

set(CMAKE_JAVA_COMPILE_FLAGS -Xlint:all,-path -Werror)
add_jar(java_programs Heaps.java Jna.java Jni.java org/jocl/CL.java INCLUDE_JARS "${Jna_JAR}")

foreach(name glue JOCL_stub)
  add_library(${name} MODULE glue.c)
  target_link_libraries(${name} PRIVATE OpenCL::OpenCL Threads::Threads)
  target_include_directories(${name} SYSTEM PRIVATE "${home}/include" "${home}/include/linux")
  target_compile_options(${name} PRIVATE -g -Wno-unused-parameter)
endforeach()
target_compile_definitions(JOCL_stub PRIVATE AS_JOCL)
