// over-release: released more often than owned, or freed twice.
#include <fmt/format.h>

#include "tools/cli/evidence/misuse_sites.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::over_release {

std::vector<Finding> find(const Audit& audit) {
  return find_misuse(audit, ledger::Misuse::over_release, Kind::over_release);
}

Explanation explain(const Finding& finding) {
  if (is_pointer(finding.object)) {
    return {amount_of(finding) + " freed twice", details_of_bad_call(finding),
            "Give the pointer one owner, and set it to NULL once it has been freed."};
  }
  return {amount_of(finding) + " released more often than owned", details_of_bad_call(finding),
          // To drop the wrong release would leave one of two owners with a dead handle.
          fmt::format("Call {} where the handle gains its second owner. If it has only one, drop "
                      "the later release, or clear the handle at the first.",
                      functions_for(finding.object).retain)};
}

}  // namespace clleak::kinds::over_release
