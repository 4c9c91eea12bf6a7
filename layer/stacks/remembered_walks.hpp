#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <vector>

#include "common/platform/fork_gate.hpp"
#include "layer/stacks/frame_walker.hpp"

namespace clleak::layer {

// Recognises a stack with no walk: if every word that a walk read is the same, so is the stack.
//
// Walks that share their first words form a tree. At the first word that differs, its value picks
// the walk to go on with, so the check never starts over. Each word is read only once those before
// it have matched, which proves that it lies in a live frame. Threads have different stacks, and so
// different walks. Under a walk whose plug-ins are not loaded hang those through the plug-ins that
// have had their addresses.
template <class Result>
class RememberedWalks {
 public:
  // Where a walk hangs in the tree: the call, frame and return address, or a walk, word and value.
  struct Key {
    const void* from;
    std::uintptr_t position;
    std::uintptr_t value;

    bool operator==(const Key&) const = default;
    [[nodiscard]] std::uint64_t hash() const {
      return mix(0, (reinterpret_cast<std::uintptr_t>(from) ^ value) + (position << 13U));
    }
  };

  // `words` has those that were read in code that cannot be unloaded, then one that never matches.
  // If the walk went on into code that can be unloaded, its words follow, and end in the same way.
  struct Walk {
    Key key;
    KnownStack quick;
    Plugins plugins;
    std::vector<StackWord> words;
    const Result* result;
  };

  explicit RememberedWalks(Modules& modules) : modules_(modules) {}

  // The usual case: the stack is the first one that was seen from this frame, and needs no further
  // work. Otherwise it returns null.
  [[nodiscard]] const KnownStack* recall_quickly(const char* call, std::uintptr_t frame) const {
    const Walk* walk = find({call, frame, word_at(frame + sizeof(void*))});
    return walk != nullptr && walk->quick.stack != 0 && walk->quick.matches(1) ? &walk->quick
                                                                               : nullptr;
  }

  // If the result is null, `key` says where to remember the walk.
  const Walk* recall(const char* call, std::uintptr_t frame, Key& key) const {
    key = {call, frame, word_at(frame + sizeof(void*))};
    const Walk* walk = find(key);
    for (std::size_t checked = 1; walk != nullptr;) {
      const StackWord* first = walk->words.data();
      const auto permanent = static_cast<std::size_t>(walk->quick.end - first);
      const StackWord* word =
          checked <= permanent ? first_difference(first + checked) : walk->quick.end;
      const bool past_permanent = word == walk->quick.end;
      if (past_permanent && word != &walk->words.back()) {
        checked = std::max(checked, permanent);
        catch_up();
        if (!walk->plugins.are_loaded()) {
          key = {walk, 0, 0};
          walk = walks_.find(key.hash(), [&](const Walk& other) {
            return other.key == key && other.plugins.are_loaded();
          });
          continue;
        }
        word = first_difference(first + checked + 1);
      }
      if (word == &walk->words.back()) return walk;
      checked = static_cast<std::size_t>(word - first) + (past_permanent ? 0 : 1);
      key = {walk, checked, word_at(word->address)};
      walk = find(key);
    }
    return nullptr;
  }

  // A recursion reaches its stacks in endless ways, so it gets only a share.
  [[nodiscard]] bool has_room(bool for_recursion) const {
    return bytes_ < 8 << 20 && (!for_recursion || recursion_bytes_ < 1 << 20);
  }

  // `quick_stack` is 0 if each call needs further work, such as reading Python's frames.
  void remember(const Key& key, const WordsRead& words_read, const Result& result,
                Index quick_stack, bool for_recursion) {
    static constexpr std::uintptr_t zero = 0;
    const StackWord stop = {reinterpret_cast<std::uintptr_t>(&zero), 1};
    std::vector<StackWord> words;
    words.reserve(words_read.words.size() + 2);
    words.assign(words_read.words.begin(), words_read.words.end());
    const auto end_of_permanent = words.insert(
        words.begin() +
            static_cast<std::ptrdiff_t>(words_read.permanent_words.value_or(words.size())),
        stop);
    if (words_read.permanent_words) words.push_back(stop);
    const std::size_t bytes = sizeof(Walk) + words.size() * sizeof(StackWord);
    bytes_ += bytes;
    if (for_recursion) recursion_bytes_ += bytes;
    const KnownStack quick{words.data(), &*end_of_permanent,
                           words_read.permanent_words ? 0 : quick_stack};
    walks_.add(key.hash(), {key, quick, words_read.plugins, std::move(words), &result});
  }

 private:
  // To wait for a fork could hold up both threads for a second. What is known will do meanwhile: it
  // misleads only if a plug-in has just been replaced by one that calls from the very same address.
  void catch_up() const {
    if (const HoldOffFork no_fork(HoldOffFork::IfForking::go_without); no_fork) modules_.catch_up();
  }

  [[nodiscard]] const Walk* find(const Key& key) const {
    return walks_.find(key.hash(), [&](const Walk& known) { return known.key == key; });
  }

  Modules& modules_;
  GrowingTable<Walk, 13> walks_;
  std::atomic<std::size_t> bytes_ = 0;
  std::atomic<std::size_t> recursion_bytes_ = 0;
};

}  // namespace clleak::layer
