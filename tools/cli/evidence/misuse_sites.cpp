#include "tools/cli/evidence/misuse_sites.hpp"

#include <set>
#include <utility>

namespace clleak {
namespace {

using ledger::Misuse;

// What `cause` and `step_between` are to the finding.
std::pair<Role, Role> roles_in(const ledger::MisuseRecord& misuse) {
  if (misuse.kind == Misuse::unflushed_wait) return {Role::enqueued, Role::waited};
  const bool is_about_command =
      misuse.kind == Misuse::freed_in_use || misuse.reason == Reason::read_again;
  return {is_about_command ? Role::enqueued : Role::released, Role::mapped};
}

Part part_of_misuse(const Audit& audit, std::size_t process, const ledger::MisuseRecord& misuse) {
  Part part = part_of(audit, process, misuse.stack, misuse.objects, misuse.kernel_name);
  if (misuse.kind <= Misuse::null_handle) {  // the others are about no handle
    part.expected = misuse.expected;
    part.route = misuse.route;
    part.figures = {{Figure::calls, misuse.times}, {Figure::index, misuse.position}};
  }
  if (misuse.reason != Reason::none) part.reason = misuse.reason;
  if (misuse.blocked != 0) part.figures[Figure::blocked] = 1;
  if (misuse.name != 0) part.names = {audit.snapshots[process].names.at(misuse.name)};
  if (misuse.proof != ledger::Proof::none)
    part.figures[Figure::waits_for_user_event] = misuse.proof == ledger::Proof::user_event ? 1 : 0;

  const ledger::Amount objects{misuse.objects.count, 0};
  const auto [cause_role, between_role] = roles_in(misuse);
  add_related(part, path_of(audit, Role::created, process, misuse.created, objects));
  add_related(part, path_of(audit, between_role, process, misuse.step_between, objects));
  const Related cause = path_of(audit, cause_role, process, misuse.cause, objects);
  add_related(part, cause);
  // Had that been a release of another type of object, the stale handle would be a wrong-type.
  const Related earlier =
      path_of(audit, Role::released_earlier, process, misuse.earlier_release, objects);
  if (earlier.call == cause.call && path_key(earlier.stack) != path_key(cause.stack))
    add_related(part, earlier);
  return part;
}

}  // namespace

std::vector<Finding> find_misuse(const Audit& whole, ledger::Misuse misuse, Kind kind,
                                 Severity severity) {
  std::set<StackOfProcess> faulty;
  for (std::size_t process = 0; process < whole.snapshots.size(); ++process) {
    for (const ledger::MisuseRecord& record : whole.snapshots[process].misuses) {
      if (record.kind == misuse) faulty.emplace(process, record.stack);
    }
  }
  const Audit audit = whole.past_wrappers([&](std::size_t process, ledger::Index stack) {
    if (faulty.contains({process, stack})) return Standing::faulty;
    // A Python worker is called by multiprocessing, which would become the site if the parent's own
    // call of the same function counted.
    const bool is_python = !whole.snapshots[process].stacks[stack].python_frames.empty();
    return misuse == Misuse::use_after_fork && is_python ? Standing::unknown : Standing::free;
  });
  PartsBySite by_site;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    for (const ledger::MisuseRecord& record : audit.snapshots[process].misuses) {
      if (record.kind != misuse) continue;
      by_site[{site_key(audit.stack(process, record.stack)), record.type}].push_back(
          part_of_misuse(audit, process, record));
    }
  }
  return findings_of(audit, kind, severity, std::move(by_site));
}

}  // namespace clleak
