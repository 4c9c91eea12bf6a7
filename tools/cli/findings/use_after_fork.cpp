// use-after-fork: a forked child created or enqueued after its parent had started a driver.
#include <fmt/format.h>

#include "tools/cli/evidence/misuse_sites.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::use_after_fork {

std::vector<Finding> find(const Audit& audit) {
  return find_misuse(audit, ledger::Misuse::use_after_fork, Kind::use_after_fork,
                     Severity::warning);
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
