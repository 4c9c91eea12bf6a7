// use-after-fork: a forked child created or enqueued after its parent had started a driver.
#include <fmt/format.h>

#include "tools/cli/evidence/parts.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::use_after_fork {

std::vector<Part> find(const Audit& audit) {
  std::vector<Part> parts;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    if (const ledger::Index stack = audit.snapshots[process].use_after_fork)
      parts.push_back(part_of(audit, process, stack, ObjectType::context, {1, 0}));
  }
  return parts;
}

Explanation explain(const Finding& finding) {
  return {fmt::format("{} used OpenCL, though forked after the parent had started it",
                      counted(finding.count, "child process")),
          {{Label::effect,
            "The child may hang or fail: a driver's threads and its link to the device do not "
            "survive a fork."}},
          advice_for_fork};
}

const Traits traits = {.spares_death_tests = true};

}  // namespace clleak::kinds::use_after_fork
