add_library(fake_driver MODULE command_calls.cpp device.cpp extension_calls.cpp object_calls.cpp
  own_heap.cpp platform.cpp script.cpp tally.cpp)
clleak_unity_build(fake_driver)
target_link_libraries(fake_driver PRIVATE OpenCL::Headers Threads::Threads)
target_include_directories(fake_driver PRIVATE "${PROJECT_SOURCE_DIR}")
target_compile_definitions(fake_driver PRIVATE CL_TARGET_OPENCL_VERSION=300 CL_ENABLE_BETA_EXTENSIONS)
set_target_properties(fake_driver PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_compile_options(fake_driver PRIVATE -O1)
file(GENERATE OUTPUT vendors/fake.icd CONTENT "${drive}$<TARGET_FILE:fake_driver>\n")
