list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/cmake")
find_package(Libunwind REQUIRED)

# Everything but the entry points, so that unit tests can link it.
add_library(clleak_layer_core STATIC
  api/api.cpp
  history/growth_alerts.cpp
  history/history.cpp
  history/memory_meter.cpp
  hooks/argument_shapes.cpp
  hooks/checks.cpp
  hooks/destruction.cpp
  hooks/extensions.cpp
  hooks/hook_table.cpp
  hooks/object_calls.cpp
  hooks/probe.cpp
  hooks/submission.cpp
  hooks/wait_calls.cpp
  ledger/ledger_writer.cpp
  ledger/names.cpp
  objects/mappings.cpp
  objects/misuses.cpp
  objects/objects.cpp
  process/helper_process.cpp
  process/log.cpp
  process/process.cpp
  process/reporter.cpp
  queues/all_queues.cpp
  queues/backlog_alerts.cpp
  queues/commands.cpp
  queues/lead.cpp
  queues/load_tracker.cpp
  queues/memory_users.cpp
  queues/queue.cpp
  queues/user_events.cpp
  recorder.cpp
  stacks/frame_rule.cpp
  stacks/frame_walker.cpp
  stacks/modules.cpp
  stacks/python_frames.cpp
  stacks/stacks.cpp
  stacks/unwinder.cpp)
target_include_directories(clleak_layer_core PUBLIC "${PROJECT_SOURCE_DIR}")
target_compile_definitions(clleak_layer_core
  PUBLIC CL_TARGET_OPENCL_VERSION=300 CL_ENABLE_BETA_EXTENSIONS
  PRIVATE CLLEAK_EXECUTABLE_FROM_LAYER="${clleak_layer_to_bin}/clleak")
# libunwind also defines _Unwind_RaiseException. With libgcc_s ahead of it in the lookup order,
# nothing binds to those copies. The linker must keep it there before it has seen any need for it.
target_link_libraries(clleak_layer_core
  PUBLIC clleak_shared OpenCL::Headers Threads::Threads
  PRIVATE -Wl,--push-state,--no-as-needed,-lgcc_s,--pop-state Libunwind::Libunwind ${CMAKE_DL_LIBS})
# spdlog's header-only target still links the shared fmt, which a program's own copy could replace.
target_include_directories(clleak_layer_core SYSTEM PRIVATE
  $<TARGET_PROPERTY:spdlog::spdlog_header_only,INTERFACE_INCLUDE_DIRECTORIES>)

add_library(clleak_layer MODULE entry_points.cpp)
target_link_libraries(clleak_layer PRIVATE clleak_layer_core)
# nodelete: the last exit hook runs after the Khronos loader has closed its layers.
# A private libstdc++: loading the system's could keep the program from getting a newer one.
target_link_options(clleak_layer PRIVATE
  -static-libstdc++
  "LINKER:-z,nodelete,-z,now,--gc-sections,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(clleak_layer PROPERTIES
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${clleak_layer_dir}$<0:>")
set_target_properties(clleak_layer clleak_layer_core PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)

target_compile_options(clleak_layer_core PRIVATE -fno-plt)
# inlining.hpp says why. With Clang, whatever links the library would need the setting too.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  include(CheckIPOSupported)
  check_ipo_supported(RESULT can_inline_across_files LANGUAGES CXX)
  set_target_properties(clleak_layer clleak_layer_core PROPERTIES
    INTERPROCEDURAL_OPTIMIZATION_RELEASE ${can_inline_across_files}
    INTERPROCEDURAL_OPTIMIZATION_RELWITHDEBINFO ${can_inline_across_files})
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  # GCC would clear each small record with `rep stos`, which is slow to start.
  target_compile_options(clleak_layer_core PRIVATE -mstringop-strategy=libcall)
endif()

install(TARGETS clleak_layer LIBRARY DESTINATION "${clleak_layer_dir}")
