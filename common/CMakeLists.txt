# What the layer, the stand-in and the CLI share.
file(GLOB sources CONFIGURE_DEPENDS */*.cpp platform/${clleak_system}/*.cpp)
list(FILTER sources EXCLUDE REGEX "/interposing\\.cpp$")  # the interposer has that to itself
add_library(clleak_common STATIC ${sources})
target_include_directories(clleak_common PUBLIC "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include"
  "${CMAKE_CURRENT_SOURCE_DIR}/platform/${clleak_system}")
target_compile_definitions(clleak_common PUBLIC CLLEAK_VERSION="${PROJECT_VERSION}")
target_link_libraries(clleak_common PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
if(WIN32)
  target_link_libraries(clleak_common PUBLIC ntdll synchronization)
  target_link_options(clleak_common PUBLIC LINKER:--wrap=__emutls_get_address
    LINKER:--wrap=_ZNKSt7codecvtIwciE5do_inERiPKcS3_RS3_PwS5_RS5_)
endif()
# With a section for each function, the layer's linker drops those that only the CLI calls.
target_compile_options(clleak_common PRIVATE -ffunction-sections -fdata-sections)
set_target_properties(clleak_common PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
clleak_unity_build(clleak_common)
