#include "layer/stacks/frame_walker.hpp"

#include <bit>
#include <utility>

namespace clleak::layer {
namespace {

using Cfa = FrameRule::Cfa;
using Saved = FrameRule::Saved;

constexpr std::uintptr_t word_size = sizeof(void*);

class Cursor {
 public:
  Cursor(std::uintptr_t frame, WordsRead* words_read)
      : words_read_(words_read),
        stack_pointer_(frame + 2 * word_size),
        frame_pointer_slot_(frame) {}

  std::uintptr_t return_address() { return read(stack_pointer_ - word_size); }

  // Returns false if the rule leads nowhere that could be a frame.
  bool step(const FrameRule& rule) {
    std::uintptr_t cfa =
        (rule.cfa == Cfa::stack_pointer ? stack_pointer_ : frame_pointer()) + rule.cfa_offset;
    if (rule.cfa == Cfa::stored_by_frame_pointer && is_ahead(cfa + word_size)) cfa = read(cfa);
    if (!is_ahead(cfa)) return false;
    if (rule.saved != Saved::unchanged) {
      const std::uintptr_t from = rule.saved == Saved::by_frame_pointer ? frame_pointer() : cfa;
      frame_pointer_slot_ = rule.saved == Saved::unknown ? 0 : from + rule.saved_offset;
      frame_pointer_ = 0;
    }
    stack_pointer_ = cfa;
    return true;
  }

 private:
  [[nodiscard]] bool is_ahead(std::uintptr_t address) const {
    constexpr std::uintptr_t largest_frame = 1 << 28;
    return address > stack_pointer_ && address - stack_pointer_ < largest_frame &&
           address % word_size == 0;
  }

  // Read only when a frame needs it: in other frames the register may be a loop's counter.
  std::uintptr_t frame_pointer() {
    if (frame_pointer_slot_ != 0) frame_pointer_ = read(std::exchange(frame_pointer_slot_, 0));
    return frame_pointer_;
  }

  std::uintptr_t read(std::uintptr_t address) {
    const std::uintptr_t value = word_at(address);
    if (words_read_ != nullptr) words_read_->words.push_back({address, value});
    return value;
  }

  WordsRead* words_read_;
  std::uintptr_t stack_pointer_;
  std::uintptr_t frame_pointer_slot_;  // 0 once it has been read
  std::uintptr_t frame_pointer_ = 0;
};

}  // namespace

// Asks for the generation only if it matters, since that takes the dynamic linker's lock.
const FrameWalker::Known* FrameWalker::rule_for(std::uintptr_t return_address,
                                                std::optional<std::uint32_t>& generation) {
  const std::uint64_t hash = mix(0, return_address);
  const Known* known =
      rules_.find(hash, [&](const Known& rule) { return rule.return_address == return_address; });
  if (known != nullptr && !known->generation) return known;
  if (known == nullptr && modules_.is_permanent(return_address))
    return &rules_.add(hash, {return_address, {}, read_frame_rule(return_address)});

  if (!generation) generation = modules_.generation();
  if (known != nullptr && known->generation == generation) return known;
  // Nothing tells when generated code is replaced.
  if (modules_.locate(return_address).module == 0) return nullptr;
  return &rules_.add(hash, {return_address, generation, read_frame_rule(return_address)});
}

// The C library starts each thread through two or three frames that run only once. So if the
// innermost of them is still in its place, so are the others, and they need no check.
void FrameWalker::drop_start_up_words(std::span<void* const> addresses,
                                      WordsRead& words_read) const {
  std::vector<StackWord>& words = words_read.words;
  for (int dropped = 0; dropped < 2 && addresses.size() >= 2; ++dropped) {
    addresses = addresses.first(addresses.size() - 1);
    const auto callee = reinterpret_cast<std::uintptr_t>(addresses.back());
    if (!modules_.is_in_c_library(callee) || words_read.permanent_words == words.size()) return;
    words.pop_back();
  }
}

std::optional<FrameWalker::Walk> FrameWalker::walk(std::uintptr_t frame, std::span<void*> addresses,
                                                   WordsRead* words_read) {
  Cursor cursor(frame, words_read);
  std::optional<std::uint32_t> generation;
  std::size_t frames = 0;
  for (std::uintptr_t address = 0; (address = cursor.return_address()) != 0;) {
    addresses[frames++] = std::bit_cast<void*>(address);
    const Known* known = rule_for(address, generation);
    if (known == nullptr || known->rule.cfa == Cfa::unknown) return {};
    if (words_read != nullptr && known->generation && !words_read->permanent_words)
      words_read->permanent_words = words_read->words.size();
    if (words_read != nullptr && known->rule.cfa == Cfa::outermost)
      drop_start_up_words(addresses.first(frames), *words_read);
    if (known->rule.cfa == Cfa::outermost || frames == addresses.size()) break;
    if (!cursor.step(known->rule)) return {};
  }
  return Walk{frames, generation.value_or(0)};
}

}  // namespace clleak::layer
