// Tells a figure that rose all through a run from one that filled up, levelled off or came and
// went.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

namespace clleak {

// `floors` are the figure's lowest values over equal parts of the run. Returns how far it rose over
// the last three quarters of its climb, or 0 if that was no steady rise. The first quarter is left
// out as the time to set up.
inline std::uint64_t steady_rise(std::span<const std::uint64_t> floors) {
  constexpr std::ptrdiff_t least_samples = 8;
  const auto size = std::ssize(floors);
  const auto first = std::ranges::find_if(floors, [](std::uint64_t floor) { return floor > 0; });
  const auto end = std::max_element(floors.rbegin(), floors.rend()).base();  // just past the peak
  if (end - first < least_samples || first - floors.begin() > size / 2 ||
      floors.end() - end > size / 8) {
    return 0;
  }

  // What it never fell below again, from the end of each quarter on.
  std::array<std::uint64_t, 4> kept{};
  for (std::ptrdiff_t quarter = 1; quarter <= 4; ++quarter) {
    kept.at(quarter - 1) = *std::min_element(first + (end - first - 1) * quarter / 4, end);
  }
  const std::array rises = {kept[1] - kept[0], kept[2] - kept[1], kept[3] - kept[2]};
  const std::uint64_t rise = kept[3] - kept[0];
  const bool slowing = rises[2] < rises[0] / 2;  // as a cache does while it warms up
  return slowing || std::ranges::min(rises) <= rise / 8 ? 0 : rise;
}

}  // namespace clleak
