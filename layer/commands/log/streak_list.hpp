#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <utility>
#include <vector>

namespace clleak::layer {

// Streaks of command numbers that do not overlap, in order. A streak has the numbers from its
// `first` up to, but without, its `end`. It stays where it is until it is removed.
template <class Streak>
class StreakList {
 public:
  [[nodiscard]] std::size_t size() const { return streaks_.size(); }
  // What the allocator has had back may still be resident.
  [[nodiscard]] std::uint64_t resident_bytes() const {
    constexpr std::size_t rest_of_node = 56;
    return most_ * (sizeof(Streak) + rest_of_node);
  }

  // It is quickest for a streak whose numbers are higher than all before.
  Streak& add(Streak streak) {
    most_ = std::max(most_, streaks_.size() + 1);
    if (spare_.empty())
      return streaks_.emplace_hint(streaks_.end(), streak.first, std::move(streak))->second;
    typename Streaks::node_type node = std::move(spare_.back());
    spare_.pop_back();
    node.key() = streak.first;
    node.mapped() = std::move(streak);
    return streaks_.insert(streaks_.end(), std::move(node))->second;
  }

  // Null if no streak has the number.
  Streak* find(std::uint64_t number) {
    const auto found = first_past(number);
    return found != streaks_.end() && found->first <= number ? &found->second : nullptr;
  }

  // It needs a streak.
  [[nodiscard]] const Streak& oldest() const { return streaks_.begin()->second; }

  // Some nodes are kept, so that a loop which waits now and then does not allocate.
  void remove(const Streak& streak) {
    constexpr std::size_t most_spare = 1024;
    auto node =
        streaks_.extract(&streak == &oldest() ? streaks_.begin() : streaks_.find(streak.first));
    if (spare_.size() < most_spare) spare_.push_back(std::move(node));
  }

  // Visits the streaks that have any number from `first` up to, but without, `end`. It may remove
  // the one that it gets.
  template <class Visit>
  void for_each(std::uint64_t first, std::uint64_t end, Visit visit) {
    if (first >= end) return;
    for (auto entry = first_past(first); entry != streaks_.end() && entry->first < end;)
      visit((entry++)->second);
  }

  void free_spare_nodes() {
    spare_ = decltype(spare_)();
    most_ = streaks_.size();
  }

 private:
  using Streaks = std::map<std::uint64_t, Streak>;

  // The first streak that ends after the number. It is usually the oldest or the newest.
  typename Streaks::iterator first_past(std::uint64_t number) {
    if (streaks_.empty() || number < oldest().end) return streaks_.begin();
    auto entry = std::prev(streaks_.end());
    if (number < entry->first) entry = std::prev(streaks_.upper_bound(number));
    return number < entry->second.end ? entry : std::next(entry);
  }

  Streaks streaks_;
  std::vector<typename Streaks::node_type> spare_;
  std::size_t most_ = 0;
};

}  // namespace clleak::layer
