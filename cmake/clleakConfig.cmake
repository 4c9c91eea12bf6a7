# Defines clleak::clleak (the executable), clleak::headers and clleak_add_test().
include("${CMAKE_CURRENT_LIST_DIR}/clleakTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/clleakAddTest.cmake")
