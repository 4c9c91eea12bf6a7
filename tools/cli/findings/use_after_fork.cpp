// use-after-fork: a forked child created or enqueued after its parent had started a driver.
#include <fmt/format.h>

#include "tools/cli/evidence/parts.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::use_after_fork {

std::vector<Finding> find(const Audit& whole) {
  const Audit audit = whole.past_wrappers([&](std::size_t process, ledger::Index stack) {
    const Snapshot& snapshot = whole.snapshots[process];
    if (stack != 0 && stack == snapshot.use_after_fork) return Standing::faulty;
    // A Python worker is called by multiprocessing, which would become the site if the parent's own
    // call of the same function counted.
    return snapshot.stacks[stack].python_frames.empty() ? Standing::free : Standing::unknown;
  });
  PartsBySite by_site;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    const ledger::Index stack = audit.snapshots[process].use_after_fork;
    if (stack == 0) continue;
    by_site[{site_key(audit.stack(process, stack)), ObjectType::context}].push_back(
        part_of(audit, process, stack, {1, 0}));
  }
  return findings_of(audit, Kind::use_after_fork, Severity::warning, std::move(by_site));
}

Explanation explain(const Finding& finding) {
  return {fmt::format("{} used OpenCL, though forked after the parent had started it",
                      counted(finding.count, "child process")),
          {{"why",
            "a driver's threads and its link to the device do not survive a fork, so the "
            "child may hang or fail"}},
          advice_for_fork};
}

}  // namespace clleak::kinds::use_after_fork
