// How to get from one x86-64 frame to its caller's, from the module's unwind tables: .eh_frame on
// Linux, and .xdata on Windows.
//
// An unwinder steps a frame without telling which words the step depended on, and a remembered walk
// is exact only if it checks them all. So this reads the few forms that compilers emit, and leaves
// the rest to the unwinder.
#pragma once

#include <cstdint>

namespace clleak::layer {

struct FrameRule {
  // What the canonical frame address (CFA) is computed from. That is the caller's stack pointer.
  // The return address is just below it.
  enum class Cfa : std::uint8_t {
    unknown,
    outermost,
    stack_pointer,
    frame_pointer,
    stored_by_frame_pointer,  // a frame that realigns the stack keeps it in memory
  };
  // Where the caller's frame pointer is.
  enum class Saved : std::uint8_t { unchanged, by_cfa, by_frame_pointer, unknown };

  Cfa cfa = Cfa::unknown;
  Saved saved = Saved::unchanged;
  std::int64_t cfa_offset = 0;
  std::int64_t saved_offset = 0;
};

// Always unknown on other architectures.
FrameRule read_frame_rule(std::uintptr_t return_address);

}  // namespace clleak::layer
