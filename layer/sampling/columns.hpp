#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "common/ledger/layout.hpp"

namespace clleak::layer {

// Gives the few columns of a sample to the busiest stacks, or the busiest queues.
template <std::size_t size>
class Columns {
 public:
  explicit Columns(std::array<ledger::Column, size>& columns) : columns_(columns) {
    slots_.reserve(size);
  }

  [[nodiscard]] std::optional<std::size_t> find(std::uint64_t owner) const {
    const auto found = position_of(owner);
    if (found == slots_.end() || found->first != owner) return {};
    return found->second;
  }

  // Slots are handed out from the front.
  [[nodiscard]] std::size_t used() const { return slots_.size(); }

  // The owner's slot from `column.since` on, if it has one or its weight earns it one. It takes
  // the slot of another only at twice the weight, so that two close rivals do not keep swapping.
  std::optional<std::size_t> claim(std::uint64_t owner, std::uint64_t weight,
                                   ledger::Column column) {
    if (const auto slot = find(owner)) {
      weights_[*slot] = std::max(weights_[*slot], weight);
      return slot;
    }
    if (weight <= 2 * least_weight_) return {};
    const auto lightest = std::ranges::min_element(weights_);
    least_weight_ = *lightest;
    if (weight <= 2 * least_weight_) return {};

    const auto slot = static_cast<std::size_t>(lightest - weights_.begin());
    if (columns_[slot].since != 0) slots_.erase(position_of(owners_[slot]));
    slots_.emplace(position_of(owner), owner, slot);
    owners_[slot] = owner;
    weights_[slot] = weight;
    columns_[slot] = column;
    return slot;
  }

 private:
  using Slot = std::pair<std::uint64_t, std::size_t>;

  [[nodiscard]] auto position_of(std::uint64_t owner) const {
    return std::ranges::lower_bound(slots_, owner, {}, &Slot::first);
  }

  std::array<ledger::Column, size>& columns_;
  std::array<std::uint64_t, size> owners_{};
  std::array<std::uint64_t, size> weights_{};  // each owner's highest
  std::uint64_t least_weight_ = 0;             // no slot has less
  std::vector<Slot> slots_;  // sorted by owner; unlike a map, it never allocates during a sample
};

}  // namespace clleak::layer
