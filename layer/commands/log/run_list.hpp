#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <utility>
#include <vector>

namespace clleak::layer {

// Runs of command numbers that do not overlap, in order. A run has the numbers from its `first` up
// to, but without, its `end`. It stays where it is until it is removed.
template <class Run>
class RunList {
 public:
  [[nodiscard]] std::size_t size() const { return runs_.size(); }
  // What the allocator has had back may still be resident.
  [[nodiscard]] std::uint64_t resident_bytes() const {
    constexpr std::size_t rest_of_node = 56;
    return most_ * (sizeof(Run) + rest_of_node);
  }

  // It is quickest for a run whose numbers are higher than all before.
  Run& add(Run run) {
    most_ = std::max(most_, runs_.size() + 1);
    if (spare_.empty()) return runs_.emplace_hint(runs_.end(), run.first, std::move(run))->second;
    typename Runs::node_type node = std::move(spare_.back());
    spare_.pop_back();
    node.key() = run.first;
    node.mapped() = std::move(run);
    return runs_.insert(runs_.end(), std::move(node))->second;
  }

  // Null if no run has the number.
  Run* find(std::uint64_t number) {
    const auto found = first_past(number);
    return found != runs_.end() && found->first <= number ? &found->second : nullptr;
  }

  // It needs a run.
  [[nodiscard]] const Run& oldest() const { return runs_.begin()->second; }

  // Some nodes are kept, so that a loop which waits now and then does not allocate.
  void remove(const Run& run) {
    constexpr std::size_t most_spare = 1024;
    auto node = runs_.extract(&run == &oldest() ? runs_.begin() : runs_.find(run.first));
    if (spare_.size() < most_spare) spare_.push_back(std::move(node));
  }

  // Visits the runs that have any number from `first` up to, but without, `end`. It may remove the
  // one that it gets.
  template <class Visit>
  void for_each(std::uint64_t first, std::uint64_t end, Visit visit) {
    if (first >= end) return;
    for (auto entry = first_past(first); entry != runs_.end() && entry->first < end;)
      visit((entry++)->second);
  }

  void free_spare_nodes() {
    spare_ = decltype(spare_)();
    most_ = runs_.size();
  }

 private:
  using Runs = std::map<std::uint64_t, Run>;

  // The first run that ends after the number. It is usually the oldest or the newest.
  typename Runs::iterator first_past(std::uint64_t number) {
    if (runs_.empty() || number < oldest().end) return runs_.begin();
    auto entry = std::prev(runs_.end());
    if (number < entry->first) entry = std::prev(runs_.upper_bound(number));
    return number < entry->second.end ? entry : std::next(entry);
  }

  Runs runs_;
  std::vector<typename Runs::node_type> spare_;
  std::size_t most_ = 0;
};

}  // namespace clleak::layer
