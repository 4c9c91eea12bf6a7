// What counts as growth. The layer's live warning and the report both use this rule.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "common/ledger/layout.hpp"

namespace clleak::ledger {

// How much growth is worth telling: many objects, or a few large ones.
struct GrowthThreshold {
  std::uint64_t many;
  std::uint64_t few;
  std::uint64_t bytes_of_few;

  [[nodiscard]] constexpr bool is_reached_by(std::uint64_t count, std::uint64_t bytes_each) const {
    return count >= many || (count >= few && bytes_each >= bytes_of_few / count);
  }
};

// The report takes a rise of 150 objects, or of 12 that have 64 MiB between them. It does not
// matter whether they were released at the end.
inline constexpr GrowthThreshold growth_to_report = {150, 12, 64 << 20};
// A live warning needs more, because early in a run every pool that is filling looks like growth.
// Nor can it know yet whether the program is only loading its data.
inline constexpr GrowthThreshold growth_to_warn_of = {1000, 16, 256 << 20};

// A figure's lowest value in each of the run's equal parts. A part ends at each sample that is
// spaced in calls; the timed samples in between only add to its evidence.
class MinimaByCalls {
 public:
  // Oldest first. `minimum` is the lowest value since the sample before.
  void add(const SampleRecord& sample, std::uint64_t minimum) {
    lowest_ = std::min(lowest_, minimum);
    if (sample.by_calls != 0) minima_.push_back(std::exchange(lowest_, UINT64_MAX));
  }

  [[nodiscard]] std::span<const std::uint64_t> values() const { return minima_; }

 private:
  std::vector<std::uint64_t> minima_;
  std::uint64_t lowest_ = UINT64_MAX;
};

// Tells a figure that rose all through a run from one that filled up, levelled off or came and
// went. `minima` are its lowest values in equal parts of the run, of which a long run has 64 to
// 128.
//
// The rise must start in the first half of the run and peak in the last eighth. That time is cut
// into quarters, and the first is left out as set-up. Returns how far the figure rose over the
// other three, or 0 if that was no steady rise. With these values at the quarters' ends:
// - 100, 200, 300 and 400 give 300.
// - 100, 250, 260 and 400 give 0, since each quarter must add more than an eighth of the rise and
//   never give it back.
// - 100, 260, 340 and 400 give 0, since the last quarter must add at least half as much as the
//   second.
inline std::uint64_t steady_rise(std::span<const std::uint64_t> minima) {
  constexpr std::ptrdiff_t least_samples = 8;
  const auto size = std::ssize(minima);
  const auto first = std::ranges::find_if(minima, [](std::uint64_t value) { return value > 0; });
  const auto end = std::max_element(minima.rbegin(), minima.rend()).base();  // just past the peak
  if (end - first < least_samples || first - minima.begin() > size / 2 ||
      minima.end() - end > size / 8) {
    return 0;
  }

  // What it never fell below again, from the end of each quarter on.
  std::array<std::uint64_t, 4> kept{};
  for (std::ptrdiff_t quarter = 1; quarter <= 4; ++quarter)
    kept.at(quarter - 1) = *std::min_element(first + (end - first - 1) * quarter / 4, end);
  const std::array rises = {kept[1] - kept[0], kept[2] - kept[1], kept[3] - kept[2]};
  const std::uint64_t rise = kept[3] - kept[0];
  const bool slowing = rises[2] < rises[0] / 2;  // as a cache does while it warms up
  return slowing || std::ranges::min(rises) <= rise / 8 ? 0 : rise;
}

}  // namespace clleak::ledger
