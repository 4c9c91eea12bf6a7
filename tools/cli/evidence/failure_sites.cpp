#include "tools/cli/evidence/failure_sites.hpp"

#include <set>
#include <utility>

#include "common/ledger/failure_words.hpp"

namespace clleak {
namespace {

Part part_of_failure(const Audit& audit, std::size_t process,
                     const ledger::FailureRecord& failure) {
  Part part = part_of(audit, process, failure.stack, {failure.times, failure.requested_bytes},
                      failure.kernel_name);
  part.related.front().error = error_name(failure.error);
  part.device = audit.snapshots[process].names.at(failure.device_name);
  for (const auto& [figure, value] :
       {std::pair(Figure::requested_bytes, failure.requested_bytes),
        std::pair(Figure::largest_allocation, failure.largest_allocation),
        std::pair(Figure::device_memory, failure.device_memory)}) {
    if (value != 0) part.figures[figure] = value;
  }
  return part;
}

}  // namespace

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

std::vector<Finding> find_failures(const Audit& whole, Kind kind, Severity severity,
                                   const TakeFailure& take) {
  const Audit audit = past_wrappers_of_failures(whole);
  PartsBySite by_site;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    for (const ledger::FailureRecord& failure : audit.snapshots[process].failures) {
      if (kind != (failure.is_out_of_memory != 0 ? Kind::out_of_memory : Kind::failed_call))
        continue;
      Part part = part_of_failure(audit, process, failure);
      if (take(process, failure, part))
        by_site[{site_key(audit.stack(process, failure.stack)), failure.type}].push_back(
            std::move(part));
    }
  }
  return findings_of(audit, kind, severity, std::move(by_site));
}

}  // namespace clleak
