#pragma once

#include <vector>

#include "common/ledger/growth_rule.hpp"
#include "tools/cli/read/snapshot.hpp"

namespace clleak {

// The samples that are evenly spaced in calls. Verdicts use only these, so that the speed of the
// machine cannot change them.
inline std::vector<const ledger::SampleRecord*> samples_by_calls(const Snapshot& snapshot) {
  std::vector<const ledger::SampleRecord*> samples;
  for (const ledger::SampleRecord& sample : snapshot.samples) {
    if (sample.by_calls != 0) samples.push_back(&sample);
  }
  return samples;
}

// One for each of those: the lowest `minimum_of` any sample since the one before.
template <class MinimumOf>
std::vector<std::uint64_t> minima_by_calls(const Snapshot& snapshot, MinimumOf minimum_of) {
  ledger::MinimaByCalls minima;
  for (const ledger::SampleRecord& sample : snapshot.samples)
    minima.add(sample, minimum_of(sample));
  return {minima.values().begin(), minima.values().end()};
}

}  // namespace clleak
