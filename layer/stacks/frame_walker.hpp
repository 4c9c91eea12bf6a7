#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "common/platform/side_stack.hpp"
#include "layer/ledger/growing_table.hpp"
#include "layer/stacks/frame_rule.hpp"
#include "layer/stacks/known_stack.hpp"
#include "layer/stacks/modules.hpp"

namespace clleak::layer {

// The words of the stack that a walk read, and that can differ the next time.
struct WordsRead {
  std::vector<StackWord> words;  // the values of the earlier ones fix the address of each
  // Past this many, they mean the same only while the plug-ins are loaded.
  std::optional<std::size_t> permanent_words;
  Plugins plugins;
};

// Stands for the first frame of generated code in a JVM, where the native stack ends. The address
// itself depends on whether the method was compiled, and what lies beyond is for JVMTI to tell.
inline void* java_boundary() {
  return reinterpret_cast<void*>(std::uintptr_t{1} << 62U);  // NOLINT(performance-no-int-to-ptr)
}

// Walks the calling thread's stack by remembered rules. It reads nothing that could fault: where a
// rule leads to such an address, the stack ends. The caller must have a HoldOffFork.
class FrameWalker {
 public:
  struct Walk {
    std::size_t frames = 0;
    bool may_be_remembered = true;
  };

  // If `own_stack` gives an empty range, every stack is treated as a fibre's.
  FrameWalker(Modules& modules, bool has_jvm, AddressRange (*own_stack)() = stack_of_this_thread)
      : modules_(modules), has_jvm_(has_jvm), own_stack_(own_stack) {}

  // From a frame that has a frame pointer. Nothing if some frame needs the unwinder. That is not
  // safe on any stack but the thread's own, so on a fibre's the walk ends at such a frame.
  std::optional<Walk> walk(std::uintptr_t frame, std::span<void*> addresses,
                           WordsRead* words_read = nullptr);

 private:
  struct Known {
    std::uintptr_t return_address;
    const Plugin* plugin;
    FrameRule rule;
  };

  void drop_start_up_words(std::span<void* const> addresses, WordsRead& words_read) const;
  std::size_t note_frame(const Known& frame, std::span<void* const> addresses,
                         WordsRead& words_read) const;
  std::optional<Known> rule_for(std::uintptr_t return_address, bool& has_caught_up);

  Modules& modules_;
  const bool has_jvm_;
  AddressRange (*const own_stack_)();
  GrowingTable<Known, 12> rules_;
};

}  // namespace clleak::layer
