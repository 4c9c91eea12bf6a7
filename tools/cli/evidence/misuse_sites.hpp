// Bad calls, grouped by the call site and the type of object.
#pragma once

#include <functional>
#include <set>
#include <vector>

#include "tools/cli/evidence/parts.hpp"

namespace clleak {

// One finding for each site and type among the records that `records_of` gives for each snapshot.
// `part_of_record` gets the audit with this kind's wrappers marked, the process and the record.
template <class RecordsOf, class PartOf>
std::vector<Finding> find_faults(const Audit& whole, Kind kind, Severity severity,
                                 RecordsOf records_of, PartOf part_of_record) {
  std::set<StackOfProcess> faulty;
  for (std::size_t process = 0; process < whole.snapshots.size(); ++process) {
    for (const auto& record : std::invoke(records_of, whole.snapshots[process]))
      faulty.emplace(process, record.stack);
  }
  const Audit audit = whole.past_wrappers(faulty);
  PartsBySite by_site;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    for (const auto& record : std::invoke(records_of, audit.snapshots[process])) {
      ObjectType type = ObjectType::event;
      if constexpr (requires { record.type; }) type = record.type;
      by_site[{site_key(audit.stack(process, record.stack)), type}].push_back(
          part_of_record(audit, process, record));
    }
  }
  return findings_of(audit, kind, severity, std::move(by_site));
}

std::vector<Finding> find_misuse(const Audit& whole, ledger::Misuse misuse, Kind kind,
                                 Severity severity = Severity::error);

}  // namespace clleak
