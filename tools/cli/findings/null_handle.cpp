// null-handle: a null handle passed where the call needs an object.
#include <fmt/format.h>

#include "tools/cli/evidence/misuse_sites.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::null_handle {

std::vector<Finding> find(const Audit& audit) {
  return find_misuse(audit, ledger::Misuse::null_handle, Kind::null_handle, Severity::note);
}

Explanation explain(const Finding& finding) {
  return {fmt::format("{} got NULL for {} ({})", listed(finding.calls),
                      one_handle_of(finding.object), counted(finding.count, "time")),
          details_of_bad_call(finding),
          "Skip the call if the handle is NULL, and check whether its creation failed."};
}

}  // namespace clleak::kinds::null_handle
