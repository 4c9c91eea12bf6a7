#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "layer/stacks/frame_rule.hpp"
#include "layer/stacks/growing_table.hpp"
#include "layer/stacks/known_stack.hpp"
#include "layer/stacks/modules.hpp"

namespace clleak::layer {

// The words of the stack that a walk read, and that can differ the next time.
struct WordsRead {
  std::vector<StackWord> words;  // the values of the earlier ones fix the address of each
  // Past this many, they depend on code that can be unloaded, and so on the walk's generation.
  std::optional<std::size_t> permanent_words;
};

// Walks the calling thread's stack by remembered rules.
class FrameWalker {
 public:
  struct Walk {
    std::size_t frames = 0;
    std::uint32_t generation = 0;  // 0 if none of the code can be unloaded
  };

  explicit FrameWalker(Modules& modules) : modules_(modules) {}

  // From a frame that has a frame pointer. Nothing if some frame needs libunwind.
  std::optional<Walk> walk(std::uintptr_t frame, std::span<void*> addresses,
                           WordsRead* words_read = nullptr);

 private:
  struct Known {
    std::uintptr_t return_address;
    std::optional<std::uint32_t> generation;  // if the code can be unloaded
    FrameRule rule;
  };

  void drop_start_up_words(std::span<void* const> addresses, WordsRead& words_read) const;
  const Known* rule_for(std::uintptr_t return_address, std::optional<std::uint32_t>& generation);

  Modules& modules_;
  GrowingTable<Known, 12> rules_;
};

}  // namespace clleak::layer
