// Which sites of a sampled heap grew.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tools/cli/read/snapshot.hpp"

namespace clleak {

// A steady rise of this much, after the first quarter of the run, is growth.
inline constexpr std::uint64_t least_heap_rise = 8 << 20;

// Sites that are judged as one, such as all the stacks that lead to one line.
using HeapGroup = std::vector<const HeapSiteSnapshot*>;

struct HeapGrowth {
  struct Share {
    const HeapSiteSnapshot* site;
    std::uint64_t bytes;
  };

  std::vector<Share> shares{};     // of the whole run, largest first; empty if nothing grew
  std::uint64_t steady_bytes = 0;  // of all the groups, once the rise was under way
  // The time that the shares took.
  std::uint64_t ticks = 0;
  ledger::Nanoseconds nanoseconds = 0;
};

// The readings that are evenly spaced in calls.
std::vector<const ledger::HeapReadingRecord*> readings_by_calls(const Snapshot& snapshot);

// If not, there is no need to group them, which may cost symbols.
bool may_have_grown(const Snapshot& snapshot, const HeapGroup& sites);

// Whether all that they have was allocated within a quarter of the time from then to the run's end.
// If it rises all the same, its pages are only being touched.
bool allocated_at_once(const Snapshot& snapshot, const HeapGroup& sites);

// The groups that kept rising until the run's end, if they reach the threshold together. One that
// allocates once, or fills up and stops, has no share; nor has one that is tiny beside the others.
HeapGrowth growth_of(const Snapshot& snapshot, std::span<const HeapGroup> groups);

}  // namespace clleak
