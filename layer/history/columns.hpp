#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <unordered_map>

#include "clleak/shared/ledger_layout.hpp"

namespace clleak::layer {

// Gives the few places in a sample to the busiest stacks, or the busiest queues.
template <std::size_t size>
class Columns {
 public:
  explicit Columns(std::array<ledger::Column, size>& columns) : columns_(columns) {}

  [[nodiscard]] std::optional<std::size_t> find(std::uint64_t owner) const {
    const auto found = places_.find(owner);
    return found != places_.end() ? std::optional(found->second) : std::nullopt;
  }

  // The owner's place from `column.since` on, if it has one or its weight earns it one. It takes
  // the place of another only at twice the weight, so that two close rivals do not keep swapping.
  std::optional<std::size_t> claim(std::uint64_t owner, std::uint64_t weight,
                                   ledger::Column column) {
    if (const auto place = find(owner)) {
      weights_[*place] = std::max(weights_[*place], weight);
      return place;
    }
    if (weight <= 2 * least_weight_) return {};
    const auto lightest = std::ranges::min_element(weights_);
    least_weight_ = *lightest;
    if (weight <= 2 * least_weight_) return {};

    const auto place = static_cast<std::size_t>(lightest - weights_.begin());
    if (columns_[place].since != 0) places_.erase(owners_[place]);
    places_[owner] = place;
    owners_[place] = owner;
    weights_[place] = weight;
    columns_[place] = column;
    return place;
  }

 private:
  std::array<ledger::Column, size>& columns_;
  std::array<std::uint64_t, size> owners_{};
  std::array<std::uint64_t, size> weights_{};  // each owner's highest
  std::uint64_t least_weight_ = 0;             // no place has less
  std::unordered_map<std::uint64_t, std::size_t> places_;
};

}  // namespace clleak::layer
