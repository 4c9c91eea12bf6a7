#include "tools/cli/evidence/memory_owners.hpp"

#include <algorithm>

namespace clleak {
namespace {

std::uint64_t beyond(std::uint64_t memory, std::uint64_t part) {
  return memory - std::min(memory, part);
}

}  // namespace

// What no sample covers at the first call is the data of libraries, and the like.
MemoryOwners owners_at(const Snapshot& snapshot, const ledger::HeapReadingRecord& reading) {
  const auto unowned = [](const ledger::HeapReadingRecord& own) {
    return beyond(own.memory.anonymous, own.owners.sum());
  };
  const ledger::Owners& owners = reading.owners;
  return {owners.objects,
          owners.held,
          owners.driver,
          owners.program,
          beyond(reading.memory.total, owners.sum()),
          beyond(unowned(reading), unowned(snapshot.heap.readings.front()))};
}

std::optional<HeapUse> heap_use_of(const Snapshot& snapshot) {
  const std::vector<ledger::HeapReadingRecord>& readings = snapshot.heap.readings;
  if (readings.empty()) return {};
  // The process stays at its highest if the allocator keeps what is freed, so the owners count too.
  const auto highest = std::ranges::max_element(
      readings, {},
      [](const ledger::HeapReadingRecord& own) { return own.memory.total + own.owners.sum(); });
  return HeapUse{owners_at(snapshot, *highest), owners_at(snapshot, readings.back())};
}

}  // namespace clleak
