// Before 3.11, each frame is an object, and a function's variables go when that is freed. By then
// nothing in the thread leads to it. So each thread remembers the frames that it has lately called
// OpenCL from, and looks whether one of them is being freed.
#pragma once

#include <cstddef>

namespace clleak::layer {

class FrameObjects {
 public:
  FrameObjects(const void* thread_state, const void* frame_type, const void* code_type);

  static void remember(const std::byte* frame, const std::byte* caller);

  // The frame of the function that has just returned to `caller`, if it is being freed. Else null.
  [[nodiscard]] const std::byte* returning_to(const std::byte* caller) const;

 private:
  bool is_freeing_something_;
  const void* frame_type_;
  const void* code_type_;
};

}  // namespace clleak::layer
