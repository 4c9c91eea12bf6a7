#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "common/platform/inlining.hpp"

namespace clleak::layer {

// One queue's unfinished commands, in order of their `number`. They lie side by side, because
// one thread adds them and another removes them, so each cache line that they take moves between
// cores.
//
// A removed command leaves a hole until the next sweep, so only `add` and `trim` move the others.
template <class Command>
class InFlight {
 public:
  [[nodiscard]] std::uint64_t size() const { return size_; }
  // Capacity that has never been written to is not resident.
  [[nodiscard]] std::uint64_t resident_bytes() const { return most_ * sizeof(Command); }

  // Its number must be higher than all before.
  Command& add(Command command) {
    if (size_ == 0 || (commands_.size() == commands_.capacity() && size_ <= commands_.size() / 2))
      sweep();
    // A driver thread had that cache line last.
    if (commands_.size() + 2 < commands_.capacity())
      __builtin_prefetch(commands_.data() + commands_.size() + 2, 1);
    ++size_;
    most_ = std::max(most_, commands_.size() + 1);
    return commands_.emplace_back(std::move(command));
  }

  // Null if it is not in flight.
  Command* find(std::uint64_t number) {
    const std::size_t index = first_from(number);
    const bool found =
        index < commands_.size() && commands_[index].number == number && !commands_[index].removed;
    return found ? &commands_[index] : nullptr;
  }

  void remove(Command& command) {
    command.removed = true;
    --size_;
    while (oldest_ < commands_.size() && commands_[oldest_].removed) ++oldest_;
  }

  // Visits those with numbers from `first` up to, but without, `end`. It may remove them.
  template <class Visit>
  void for_each(std::uint64_t first, std::uint64_t end, Visit visit) {
    for (std::size_t index = first_from(first);
         index < commands_.size() && commands_[index].number < end; ++index) {
      if (!commands_[index].removed) visit(commands_[index]);
    }
  }

  // Gives back the room of a backlog that has drained, if there is room for more than `kept`.
  void trim(std::size_t kept) {
    if (commands_.capacity() <= kept || size_ > commands_.capacity() / 16) return;
    sweep();
    commands_.shrink_to_fit();
    most_ = commands_.size();
  }

 private:
  [[nodiscard]] std::size_t first_from(std::uint64_t number) const {
    if (size_ == 0) return commands_.size();
    if (number <= commands_[oldest_].number) return oldest_;
    // The guess is right unless a sweep has closed a hole before it.
    const std::size_t guess = oldest_ + (number - commands_[oldest_].number);
    if (guess < commands_.size() && commands_[guess].number == number) return guess;
    return std::ranges::lower_bound(commands_, number, {}, &Command::number) - commands_.begin();
  }

  CLLEAK_SIDE_PATH void sweep() {
    if (size_ == 0) commands_.clear();
    std::erase_if(commands_, [](const Command& command) { return command.removed; });
    oldest_ = 0;
  }

  std::vector<Command> commands_;
  std::size_t oldest_ = 0;  // the index of the first that is no hole
  std::uint64_t size_ = 0;
  std::size_t most_ = 0;
};

}  // namespace clleak::layer
