// wrong-type: a live handle of another type.
#include <fmt/format.h>

#include "tools/cli/evidence/bad_calls.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::wrong_type {

std::vector<Part> find(const Audit& audit) { return bad_calls(audit, ledger::Misuse::wrong_type); }

Explanation explain(const Finding& finding) {
  std::vector<Detail> details = details_of_bad_call(finding);
  details.push_back(
      {Label::caveat,
       "The handle may instead be a released one, whose address this object has taken."});
  return {fmt::format("{} passed where the call takes {}", amount_of(finding),
                      finding.expected ? one_handle_of(*finding.expected) : "another type"),
          details, "Check the cast and the order of the arguments."};
}

const Traits traits = {};

}  // namespace clleak::kinds::wrong_type
