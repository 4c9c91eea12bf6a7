#include "tools/cli/evidence/bad_calls.hpp"

#include <optional>

#include "tools/cli/evidence/deaths.hpp"
#include "tools/cli/evidence/test_runners.hpp"

namespace clleak {
namespace {

Part part_of_misuse(const Audit& audit, std::size_t process, const ledger::MisuseRecord& misuse) {
  Part part =
      part_of(audit, process, misuse.stack, misuse.type, misuse.objects, misuse.kernel_name);
  part.expected = misuse.expected;
  part.route = misuse.route;
  part.figures = {{Figure::calls, misuse.times}, {Figure::index, misuse.position}};
  if (misuse.blocked != 0) part.figures[Figure::blocked] = 1;
  if (misuse.reason != Reason::none) part.reason = misuse.reason;
  if (misuse.reason == Reason::system_svm) part.severity = Severity::note;
  if (explains_death(audit, process, misuse.may_kill_until))
    part.figures[Figure::explains_death] = 1;
  if (misuse.name != 0) part.names = {audit.snapshots[process].names.at(misuse.name)};
  add_test_of(audit.snapshots[process], misuse.serial, part.tests);

  const ledger::Amount objects{misuse.objects.count, 0};
  add_related(part, path_of(audit, Role::created, process, misuse.created, objects));
  const Related last = path_of(audit, Role::released, process, misuse.released, objects);
  add_related(part, last);
  // A driver soon gives a released object's address to a new one. A stale handle then releases the
  // new object, and the fault shows only at the next call. So the part also has the release of the
  // address's previous object, if another path made it. Had that been a release of another type of
  // object, the stale handle would be a wrong-type.
  const Related earlier =
      path_of(audit, Role::released_earlier, process, misuse.earlier_release, objects);
  const bool may_be_stale = misuse.kind == ledger::Misuse::wrong_type || earlier.call == last.call;
  if (misuse.earlier_release != 0 && may_be_stale &&
      path_key(earlier.stack) != path_key(last.stack)) {
    add_related(part, earlier);
    if (!audit.snapshots[process].has_quarantine) part.figures[Figure::address_reused] = 1;
  }
  return part;
}

}  // namespace

std::vector<Part> bad_calls(const Audit& audit, ledger::Misuse kind) {
  return parts_from(audit, &Snapshot::misuses, [&](std::size_t process, const auto& misuse) {
    return misuse.kind == kind ? std::optional(part_of_misuse(audit, process, misuse))
                               : std::nullopt;
  });
}

}  // namespace clleak
