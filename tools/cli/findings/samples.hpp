#pragma once

#include <vector>

#include "tools/cli/read/snapshot.hpp"

namespace clleak {

// The samples that verdicts use: those that are evenly spaced in calls, each standing for all the
// time since the one before.
inline std::vector<ledger::SampleRecord> samples_by_count(const Snapshot& snapshot) {
  std::vector<ledger::SampleRecord> samples;
  for (ledger::SampleRecord sample : snapshot.samples) {
    if (!samples.empty() && samples.back().by_count == 0) {
      sample.absorb(samples.back());
      samples.pop_back();
    }
    samples.push_back(sample);
  }
  if (!samples.empty() && samples.back().by_count == 0) samples.pop_back();
  return samples;
}

}  // namespace clleak
