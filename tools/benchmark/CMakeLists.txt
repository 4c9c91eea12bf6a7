add_executable(workloads workloads.cpp)
target_link_libraries(workloads PRIVATE clleak::headers clleak_clhpp Threads::Threads)

find_package(CLBlast QUIET)
if(CLBlast_FOUND)
  add_executable(blas_loop blas_loop.cpp)
  target_link_libraries(blas_loop PRIVATE clleak_clhpp clblast)
endif()
