// Follows a thread's own Python frames with no GIL. They stand still while the thread is in a call,
// and they keep their code alive. This takes no reference and runs no Python.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "layer/languages/python_frame_objects.hpp"
#include "layer/languages/python_layout.hpp"

namespace clleak::layer {

struct RunningCode {
  const std::byte* code;
  int instruction;  // in bytes from the start of its bytecode
};

class PythonStack {
 public:
  // Whether to look for the functions that are letting go of their variables. Inside the allocator,
  // their frames may be half made or half freed.
  enum class Returning { included, left_out };

  // It copies all that it needs of the thread's state, which a finalising interpreter frees.
  PythonStack(const PythonLayout& layout, const void* code_type, const void* frame_type,
              const void* thread_state, Returning returning);

  // Fills `room`, innermost first, and returns the part that it used.
  std::span<RunningCode> read(std::span<RunningCode> room);

 private:
  struct Chunk;

  [[nodiscard]] const std::byte* code_of(const std::byte* frame) const;
  [[nodiscard]] int instruction_of(const std::byte* frame, const std::byte* code) const;
  [[nodiscard]] const std::byte* end_of(const std::byte* frame, const std::byte* code) const;
  void add_returning_frames_above(const std::byte* frame, const std::byte* code);
  void add_returning_frame_object(const std::byte* caller);
  void add_returning_frames(const std::byte* from, const std::byte* to);

  const PythonLayout& layout_;
  const void* code_type_;
  const std::byte* innermost_;
  // Where the part of the thread's stack that has not been read yet ends.
  const Chunk* chunk_ = nullptr;
  const std::byte* top_ = nullptr;
  std::optional<FrameObjects> frame_objects_;  // for a version that has no such stack
  std::span<RunningCode> room_;
  std::size_t count_ = 0;
};

}  // namespace clleak::layer
