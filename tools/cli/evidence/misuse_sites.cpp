#include "tools/cli/evidence/misuse_sites.hpp"

#include <algorithm>
#include <iterator>

namespace clleak {
namespace {

Part part_of_misuse(const Audit& audit, std::size_t process, const ledger::MisuseRecord& misuse) {
  Part part = part_of(audit, process, misuse.stack, misuse.objects, misuse.kernel_name);
  part.expected = misuse.expected;
  part.route = misuse.route;
  part.figures = {{Figure::calls, misuse.times}, {Figure::index, misuse.position}};
  if (misuse.blocked != 0) part.figures[Figure::blocked] = 1;
  if (misuse.name != 0) part.names = {audit.snapshots[process].names.at(misuse.name)};

  const ledger::Amount objects{misuse.objects.count, 0};
  add_related(part, path_of(audit, Role::created, process, misuse.created, objects));
  const Related last = path_of(audit, Role::released, process, misuse.released, objects);
  add_related(part, last);
  // Had that been a release of another type of object, the stale handle would be a wrong-type.
  const Related earlier =
      path_of(audit, Role::released_earlier, process, misuse.earlier_release, objects);
  if (earlier.call == last.call && path_key(earlier.stack) != path_key(last.stack))
    add_related(part, earlier);
  return part;
}

}  // namespace

std::vector<Finding> find_misuse(const Audit& whole, ledger::Misuse misuse, Kind kind,
                                 Severity severity) {
  const auto of_that_kind = [&](const Snapshot& snapshot) {
    std::vector<ledger::MisuseRecord> records;
    std::ranges::copy_if(snapshot.misuses, std::back_inserter(records),
                         [&](const ledger::MisuseRecord& record) { return record.kind == misuse; });
    return records;
  };
  return find_faults(whole, kind, severity, of_that_kind, part_of_misuse);
}

}  // namespace clleak
