#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <vector>

#include "layer/stacks/frame_walker.hpp"

namespace clleak::layer {

// Knows a stack again without walking it: if every word that a walk read is the same, so is the
// stack.
//
// Walks that share their first words form a tree. At the first word that differs, its value picks
// the walk to go on with, so the check never starts over. Each word is read only once those before
// it have matched, which proves that it lies in a live frame. Threads have different stacks, and so
// different walks.
template <class Result>
class RememberedWalks {
 public:
  // Where a walk hangs in the tree: the call, frame and return address, or a walk, slot and value.
  struct Key {
    const void* from;
    std::uintptr_t place;
    std::uintptr_t value;

    bool operator==(const Key&) const = default;
    [[nodiscard]] std::uint64_t hash() const {
      return mix(0, (reinterpret_cast<std::uintptr_t>(from) ^ value) + (place << 13U));
    }
  };

  // A slot that never matches ends the lasting slots, and the others if the walk met code that can
  // be unloaded.
  struct Walk {
    Key key;
    KnownStack quick;
    std::uint32_t generation;
    std::vector<Slot> slots;
    const Result* result;
  };

  explicit RememberedWalks(Modules& modules) : modules_(modules) {}

  // The first walk from here, if that is the stack and nothing else is to be done. It is the usual
  // case.
  [[nodiscard]] const KnownStack* recall_quickly(const char* call, std::uintptr_t frame) const {
    const Walk* walk = find({call, frame, word_at(frame + sizeof(void*))});
    return walk != nullptr && walk->quick.stack != 0 && walk->quick.matches(1) ? &walk->quick
                                                                               : nullptr;
  }

  // If it is null, `key` says where to remember the walk.
  const Walk* recall(const char* call, std::uintptr_t frame, Key& key) const {
    key = {call, frame, word_at(frame + sizeof(void*))};
    for (std::size_t checked = 1;;) {
      const Walk* walk = find(key);
      if (walk == nullptr) return nullptr;
      const Slot* first = walk->slots.data();
      const auto lasting = static_cast<std::size_t>(walk->quick.end - first);
      const Slot* slot = checked <= lasting ? first_difference(first + checked) : walk->quick.end;
      const bool past_lasting = slot == walk->quick.end;
      if (past_lasting && slot != &walk->slots.back()) {
        if (walk->generation != modules_.generation()) return nullptr;
        slot = first_difference(first + std::max(checked, lasting) + 1);
      }
      if (slot == &walk->slots.back()) return walk;
      checked = static_cast<std::size_t>(slot - first) + (past_lasting ? 0 : 1);
      key = {walk, checked, word_at(slot->address)};
    }
  }

  [[nodiscard]] bool is_full() const { return bytes_.load(std::memory_order_relaxed) > 8 << 20; }

  // `quick_stack` is 0 if there is more to do than to return it.
  void remember(const Key& key, const Trail& trail, std::uint32_t generation, const Result& result,
                Index quick_stack) {
    static constexpr std::uintptr_t zero = 0;
    const Slot stop = {reinterpret_cast<std::uintptr_t>(&zero), 1};
    std::vector<Slot> slots;
    slots.reserve(trail.slots.size() + 2);
    slots.assign(trail.slots.begin(), trail.slots.end());
    const auto end_of_lasting = slots.insert(
        slots.begin() + static_cast<std::ptrdiff_t>(trail.lasting_slots.value_or(slots.size())),
        stop);
    if (trail.lasting_slots) slots.push_back(stop);
    bytes_ += sizeof(Walk) + slots.size() * sizeof(Slot);
    const KnownStack quick{slots.data(), &*end_of_lasting, trail.lasting_slots ? 0 : quick_stack};
    walks_.add(key.hash(), {key, quick, generation, std::move(slots), &result});
  }

 private:
  [[nodiscard]] const Walk* find(const Key& key) const {
    return walks_.find(key.hash(), [&](const Walk& known) { return known.key == key; });
  }

  Modules& modules_;
  GrowingTable<Walk, 13> walks_;
  std::atomic<std::size_t> bytes_ = 0;
};

}  // namespace clleak::layer
