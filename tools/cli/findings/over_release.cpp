// over-release: released more often than owned, or freed twice.
#include <fmt/format.h>

#include "tools/cli/evidence/bad_calls.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::over_release {

std::vector<Part> find(const Audit& audit) {
  return bad_calls(audit, ledger::Misuse::over_release);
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

const Traits traits = {};

}  // namespace clleak::kinds::over_release
