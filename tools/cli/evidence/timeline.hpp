// Puts a ledger's two histories on one time axis. Samples are taken at calls, and have every
// figure. Moments are taken when memory changes, and have only that.
#pragma once

#include <cstdint>
#include <vector>

#include "tools/cli/read/snapshot.hpp"

namespace clleak {

struct TimelineRow {
  ledger::Nanoseconds time = 0;
  const ledger::SampleRecord* sample = nullptr;  // the latest by then
  bool is_sampled = false;                       // the row is that sample's own
  // The next sample, whose peaks cover the time before this row. After the last, it is that one.
  const ledger::SampleRecord* covering = nullptr;
  const Moment* moment = nullptr;   // it holds until the next row
  std::uint64_t highest_bytes = 0;  // there were no more since the row before
};

struct Timeline {
  std::vector<TimelineRow> rows;
  ledger::Nanoseconds resolution = 0;  // of the moments; 0 if none is missing
};

// The snapshot must have a sample.
Timeline timeline_of(const Snapshot& snapshot);

}  // namespace clleak
