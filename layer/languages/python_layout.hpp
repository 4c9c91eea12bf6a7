// Where CPython keeps a thread's frames. The layer includes none of its headers, so that one build
// serves every version.
#pragma once

#include <cstddef>
#include <optional>

namespace clleak::layer {

// Offsets in bytes. Those that a version lacks are 0.
struct PythonLayout {
  int minor_version = 0;
  std::size_t type_of_object = 8;

  struct Thread {
    std::size_t frame = 0;        // in 3.11 and 3.12, it leads to a struct that has the frame
    std::size_t stack_chunk = 0;  // the top of the stack follows it
  } thread;

  struct Frame {
    std::size_t caller = 0;
    std::size_t code = 0;
    std::size_t instruction = 0;
    std::size_t owner = 0;
    std::size_t bytecode_copy = 0;  // with no GIL, each thread has its own
  } frame;

  struct Code {
    std::size_t file = 0;
    std::size_t name = 0;
    std::size_t line_table = 0;
    std::size_t first_line = 0;
    std::size_t bytecode = 0;
    std::size_t bytecode_copies = 0;
  } code;
};

// That of the CPython in this process. Nothing if there is none, or if clleak does not know it.
std::optional<PythonLayout> find_python_layout();

}  // namespace clleak::layer
