#include "tools/cli/findings/bounds.hpp"

#include <algorithm>
#include <functional>
#include <vector>

namespace clleak {
namespace {

using ledger::Climb;
using ledger::within_a_quarter;

// Oldest first.
std::vector<Climb> drained_climbs(const ledger::Gauge& gauge) {
  std::vector<Climb> drained;
  for (std::uint64_t age = std::min<std::uint64_t>(gauge.kept_count, gauge.kept.size()); age > 0;
       --age) {
    drained.push_back(gauge.kept[(gauge.kept_count - age) % gauge.kept.size()]);
  }
  return drained;
}

// Neighbours on a staircase are within a quarter of each other, yet nothing bounds it.
bool is_staircase(const std::vector<Climb>& drained) {
  constexpr std::size_t least_steps = 4;
  return drained.size() >= least_steps &&
         !within_a_quarter(drained.front().peak, drained.back().peak) &&
         std::ranges::adjacent_find(drained, std::greater_equal(), &Climb::peak) == drained.end();
}

}  // namespace

bool repeats(const ledger::Gauge& gauge, std::uint64_t threshold) {
  const std::vector<Climb> drained = drained_climbs(gauge);
  if (is_staircase(drained)) return false;
  std::uint64_t highest_since = gauge.current.peak;
  for (std::size_t second = drained.size(); second-- > 0;) {
    highest_since = std::max(highest_since, drained[second].peak);
    for (std::size_t first = 0; first < second; ++first) {
      const std::uint64_t bound = std::max(drained[first].peak, drained[second].peak);
      if (bound > threshold && bound >= highest_since &&
          within_a_quarter(drained[first].peak, drained[second].peak)) {
        return true;
      }
    }
  }
  return false;
}

bool shows_bound(const ledger::Gauge& gauge, std::uint64_t threshold) {
  return (gauge.peak() > threshold && gauge.levelled_off()) || repeats(gauge, threshold);
}

}  // namespace clleak
