#include "tools/cli/evidence/failed_calls.hpp"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "common/ledger/failure_words.hpp"
#include "tools/cli/evidence/launches.hpp"

namespace clleak {

Audit past_wrappers_of_failures(const Audit& audit) {
  std::set<StackOfProcess> faulty;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    for (const ledger::FailureRecord& failure : audit.snapshots[process].failures)
      faulty.emplace(process, failure.stack);
  }
  return audit.past_wrappers(faulty);
}

Related path_of(const Audit& by_failure, Role role, std::size_t process,
                const ledger::FailureRecord& failure) {
  Related path = path_of(by_failure, role, process, failure.stack, {failure.times, 0});
  path.error = error_name(failure.error);
  return path;
}

Part part_of(const Audit& by_failure, std::size_t process, const ledger::FailureRecord& failure) {
  Part part = part_of(by_failure, process, failure.stack, failure.type,
                      {failure.times, failure.requested_bytes}, failure.kernel_name);
  part.related.front().error = error_name(failure.error);
  part.device = by_failure.snapshots[process].names.at(failure.device_name);
  for (const auto& [figure, value] :
       {std::pair(Figure::requested_bytes, failure.requested_bytes),
        std::pair(Figure::largest_allocation, failure.largest_allocation),
        std::pair(Figure::largest_granted, failure.largest_granted),
        std::pair(Figure::device_memory, failure.device_memory)}) {
    if (value != 0) part.figures[figure] = value;
  }
  part.log = by_failure.snapshots[process].names.at(failure.log);
  add_launches_of(by_failure, failure, part);
  return part;
}

bool was_survived(const Snapshot& snapshot, const ledger::FailureRecord& failure) {
  // A creation counts as a call even if it fails, and an enqueue only if it succeeds.
  std::uint64_t failed_since = 0;
  for (const ledger::FailureRecord& other : snapshot.failures) {
    if (other.last_call > failure.last_call &&
        !snapshot.stacks[other.stack].call.starts_with("clEnqueue"))
      failed_since += other.first_call > failure.last_call ? other.times : 1;
  }
  return snapshot.calls > failure.last_call + failed_since;
}

const ledger::FailureRecord* leading_failure(const Snapshot& snapshot) {
  std::vector<const ledger::FailureRecord*> failures;
  for (const ledger::FailureRecord& failure : snapshot.failures) {
    if (snapshot.moments_of_failures.contains(failure.moment)) failures.push_back(&failure);
  }
  std::ranges::stable_sort(failures, {}, &ledger::FailureRecord::last_call);
  for (const ledger::FailureRecord* failure : failures) {
    if (failure == failures.back() || !was_survived(snapshot, *failure)) return failure;
  }
  return nullptr;
}

}  // namespace clleak
