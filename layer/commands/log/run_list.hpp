#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "common/platform/inlining.hpp"

namespace clleak::layer {

// Runs of command numbers that do not overlap, in order. A run has the numbers from its `first` up
// to, but without, its `end`.
//
// A removed run leaves a hole until the next sweep, so removing one never moves the others.
template <class Run>
class RunList {
 public:
  [[nodiscard]] std::size_t size() const { return size_; }
  // Capacity that has never been written to is not resident.
  [[nodiscard]] std::uint64_t resident_bytes() const { return most_ * sizeof(Run); }

  // Its numbers must be higher than all before.
  Run& add(Run run) {
    if (size_ == 0 || (runs_.size() == runs_.capacity() && size_ <= runs_.size() / 2)) sweep();
    ++size_;
    most_ = std::max(most_, runs_.size() + 1);
    return runs_.emplace_back(std::move(run));
  }

  // For the second half of a run that has been cut in two. Returns the first half, which has moved.
  Run& insert_after(Run& first_half, Run second_half) {
    const auto index = &first_half - runs_.data();
    runs_.insert(runs_.begin() + index + 1, std::move(second_half));
    ++size_;
    return runs_[index];
  }

  // Null if no run has the number.
  Run* find(std::uint64_t number) {
    const std::size_t index = first_past(number);
    const bool found =
        index < runs_.size() && runs_[index].first <= number && !runs_[index].removed;
    return found ? &runs_[index] : nullptr;
  }

  // It needs a run.
  [[nodiscard]] const Run& oldest() const { return runs_[oldest_]; }

  void remove(Run& run) {
    run.removed = true;
    --size_;
    while (oldest_ < runs_.size() && runs_[oldest_].removed) ++oldest_;
  }

  // Visits the runs that have any number from `first` up to, but without, `end`. It may remove any.
  template <class Visit>
  void for_each(std::uint64_t first, std::uint64_t end, Visit visit) {
    if (first >= end) return;
    for (std::size_t index = first_past(first); index < runs_.size() && runs_[index].first < end;
         ++index) {
      if (!runs_[index].removed) visit(runs_[index]);
    }
  }

  // Gives back the room of a backlog that has drained, if there is room for more than `kept`.
  // Returns whether that moved the runs.
  bool trim(std::size_t kept) {
    if (runs_.capacity() <= kept || size_ > runs_.capacity() / 16) return false;
    sweep();
    runs_.shrink_to_fit();
    most_ = runs_.size();
    return true;
  }

 private:
  // The index of the first run that ends after the number. It is usually the oldest or newest.
  [[nodiscard]] std::size_t first_past(std::uint64_t number) const {
    if (size_ == 0 || number >= runs_.back().end) return runs_.size();
    if (number < runs_[oldest_].end) return oldest_;
    if (number >= runs_.back().first) return runs_.size() - 1;
    return std::ranges::upper_bound(runs_, number, {}, &Run::end) - runs_.begin();
  }

  CLLEAK_SIDE_PATH void sweep() {
    if (size_ == 0) runs_.clear();
    std::erase_if(runs_, [](const Run& run) { return run.removed; });
    oldest_ = 0;
  }

  std::vector<Run> runs_;
  std::size_t oldest_ = 0;  // the index of the first that is no hole
  std::size_t size_ = 0;
  std::size_t most_ = 0;
};

}  // namespace clleak::layer
