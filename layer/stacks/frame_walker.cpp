#include "layer/stacks/frame_walker.hpp"

#include <bit>
#include <utility>

#include "common/platform/own_memory.hpp"

namespace clleak::layer {
namespace {

using Cfa = FrameRule::Cfa;
using Saved = FrameRule::Saved;

constexpr std::uintptr_t word_size = sizeof(void*);

// No rule is read on aarch64, but there each frame has a pointer to its caller's. The top bits of a
// return address may hold a signature.
#ifdef __aarch64__
constexpr FrameRule best_guess{Cfa::frame_pointer, Saved::by_cfa, 16, -16};
constexpr std::uintptr_t address_bits = (std::uintptr_t{1} << 48U) - 1;
#else
constexpr FrameRule best_guess;
constexpr std::uintptr_t address_bits = UINTPTR_MAX;
#endif

class Cursor {
 public:
  // All from `frame` up to `top` is known to be readable.
  Cursor(std::uintptr_t frame, std::uintptr_t top, WordsRead* words_read)
      : words_read_(words_read),
        readable_{frame, top},
        stack_pointer_(frame + 2 * word_size),
        frame_pointer_slot_(frame) {}

  // 0 at the end of the stack.
  std::uintptr_t return_address() { return read(stack_pointer_ - word_size) & address_bits; }

  // Returns false if the rule leads nowhere that could be a frame.
  bool step(const FrameRule& rule) {
    std::uintptr_t cfa =
        (rule.cfa == Cfa::stack_pointer ? stack_pointer_ : frame_pointer()) + rule.cfa_offset;
    if (rule.cfa == Cfa::stored_by_frame_pointer) cfa = read(cfa);
    // It may be lower than the last, if that frame has switched stacks and says so in its rule.
    if (cfa == stack_pointer_) return false;
    if (rule.saved != Saved::unchanged) {
      const std::uintptr_t from = rule.saved == Saved::by_frame_pointer ? frame_pointer() : cfa;
      frame_pointer_slot_ = rule.saved == Saved::unknown ? 0 : from + rule.saved_offset;
      frame_pointer_ = 0;
    }
    stack_pointer_ = cfa;
    return true;
  }

 private:
  // Nothing tells where a fibre's stack ends, so the kernel is asked about each new page.
  bool is_readable(std::uintptr_t address) {
    if (address % word_size != 0) return false;
    if (readable_.contains(address)) return true;
    if (!is_readable_word(address)) return false;
    readable_ = {page_of(address), page_of(address) + small_page_bytes};
    return true;
  }

  // Read only when a frame needs it: in other frames the register may be a loop's counter.
  std::uintptr_t frame_pointer() {
    if (frame_pointer_slot_ != 0) frame_pointer_ = read(std::exchange(frame_pointer_slot_, 0));
    return frame_pointer_;
  }

  // 0 if it cannot be read.
  std::uintptr_t read(std::uintptr_t address) {
    if (!is_readable(address)) return 0;
    const std::uintptr_t value = word_at(address);
    if (words_read_ != nullptr) words_read_->words.push_back({address, value});
    return value;
  }

  WordsRead* words_read_;
  AddressRange readable_;
  std::uintptr_t stack_pointer_;
  std::uintptr_t frame_pointer_slot_;  // 0 once it has been read
  std::uintptr_t frame_pointer_ = 0;
};

}  // namespace

// Nothing for an address in no module, except in a JVM. It catches up only if that matters, since
// it takes a lock.
std::optional<FrameWalker::Known> FrameWalker::rule_for(std::uintptr_t return_address,
                                                        bool& has_caught_up) {
  const std::uint64_t hash = mix(0, return_address);
  const auto is_for_address = [&](const Known& rule) {
    return rule.return_address == return_address;
  };
  const Known* known = rules_.find(hash, is_for_address);
  if (known != nullptr && known->plugin == nullptr) return *known;
  if (known == nullptr && modules_.is_permanent(return_address))
    return rules_.add(hash, {return_address, nullptr, read_frame_rule(return_address)});

  if (!std::exchange(has_caught_up, true)) modules_.catch_up();
  known = rules_.find(
      hash, [&](const Known& rule) { return is_for_address(rule) && rule.plugin->is_loaded; });
  if (known != nullptr) return *known;
  const Plugin* plugin = modules_.locate(return_address).plugin;
  if (plugin == nullptr && has_jvm_)
    return Known{reinterpret_cast<std::uintptr_t>(java_boundary()), nullptr, {Cfa::outermost}};
  if (plugin == nullptr) return {};  // nothing tells when generated code is replaced
  const Known fresh{return_address, plugin, read_frame_rule(return_address)};
  return plugin->is_loaded ? rules_.add(hash, fresh) : fresh;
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

// Returns how many words the walk needs up to this frame.
std::size_t FrameWalker::note_frame(const Known& frame, std::span<void* const> addresses,
                                    WordsRead& words_read) const {
  if (frame.plugin != nullptr && !words_read.plugins.any())
    words_read.permanent_words = words_read.words.size();
  words_read.plugins.add(frame.plugin);
  if (frame.rule.cfa == Cfa::outermost) drop_start_up_words(addresses, words_read);
  return words_read.words.size();
}

std::optional<FrameWalker::Walk> FrameWalker::walk(std::uintptr_t frame, std::span<void*> addresses,
                                                   WordsRead* words_read) {
  const AddressRange own_stack = own_stack_();
  const bool is_on_own_stack = own_stack.contains(frame);
  Cursor cursor(frame, is_on_own_stack ? own_stack.end : frame + 2 * word_size, words_read);
  bool has_caught_up = false;
  Walk walk;
  std::size_t proven_words = 0;
  for (std::uintptr_t address = 0; (address = cursor.return_address()) != 0;) {
    const std::optional<Known> known = rule_for(address, has_caught_up);
    if (is_on_own_stack && (!known || known->rule.cfa == Cfa::unknown)) return {};
    if (!known) break;
    addresses[walk.frames++] = std::bit_cast<void*>(known->return_address);
    if (known->plugin != nullptr && !known->plugin->is_loaded) walk.may_be_remembered = false;
    if (words_read != nullptr)
      proven_words = note_frame(*known, addresses.first(walk.frames), *words_read);
    const FrameRule& rule = known->rule.cfa != Cfa::unknown ? known->rule : best_guess;
    if (rule.cfa == Cfa::unknown || rule.cfa == Cfa::outermost || walk.frames == addresses.size())
      break;
    if (&rule == &best_guess) walk.may_be_remembered = false;
    if (!cursor.step(rule)) break;
  }
  // Words that led to no frame may lie outside the stack, in memory that is unmapped later.
  if (words_read != nullptr) words_read->words.resize(proven_words);
  return walk;
}

}  // namespace clleak::layer
