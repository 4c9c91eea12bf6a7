// wrong-type: a live handle of another type.
#include <fmt/format.h>

#include "tools/cli/evidence/bad_calls.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::wrong_type {

std::vector<Part> find(const Audit& audit) { return bad_calls(audit, ledger::Misuse::wrong_type); }

Explanation explain(const Finding& finding) {
  return {fmt::format("{} passed where the call takes {}", amount_of(finding),
                      finding.expected ? one_handle_of(*finding.expected) : "another type"),
          details_of_bad_call(finding),
          "Check the cast and the order of the arguments; or a released handle's address now "
          "belongs to this object."};
}

const Traits traits = {
    .why = "The driver takes the handle for what it is not, and may crash.",
    .fix = "Pass the right handle. A stale one may now belong to an object of another type."};

}  // namespace clleak::kinds::wrong_type
