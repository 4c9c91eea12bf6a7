#include "tools/cli/evidence/bounds.hpp"

#include <algorithm>
#include <functional>
#include <vector>

namespace clleak {
namespace {

using ledger::Burst;
using ledger::within_a_quarter;

// Oldest first.
std::vector<Burst> drained_bursts(const ledger::Gauge& gauge) {
  std::vector<Burst> drained;
  for (std::uint64_t age = std::min<std::uint64_t>(gauge.kept_count, gauge.kept.size()); age > 0;
       --age) {
    drained.push_back(gauge.kept[(gauge.kept_count - age) % gauge.kept.size()]);
  }
  return drained;
}

// Bursts of 11,000, 13,000, 15,000 and 17,000 are each within a quarter of the next, yet unbounded.
bool is_staircase(const std::vector<Burst>& drained) {
  constexpr std::size_t least_steps = 4;
  return drained.size() >= least_steps &&
         !within_a_quarter(drained.front().peak, drained.back().peak) &&
         std::ranges::adjacent_find(drained, std::greater_equal(), &Burst::peak) == drained.end();
}

}  // namespace

bool repeats(const ledger::Gauge& gauge, std::uint64_t threshold) {
  const std::vector<Burst> drained = drained_bursts(gauge);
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
