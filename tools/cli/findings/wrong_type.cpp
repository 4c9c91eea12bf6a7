// wrong-type: a live handle of another type, or a free with a wrong pointer or context.
#include <fmt/format.h>

#include "tools/cli/evidence/bad_calls.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::wrong_type {

std::vector<Part> find(const Audit& audit) { return bad_calls(audit, ledger::Misuse::wrong_type); }

Explanation explain(const Finding& finding) {
  std::vector<Detail> details = details_of_bad_call(finding);
  if (finding.reason == Reason::interior_pointer) {
    return {amount_of(finding) + " freed by a pointer that is not the start of the memory", details,
            "Keep the pointer that the allocation returned, and free that one."};
  }
  if (finding.reason == Reason::other_context) {
    return {amount_of(finding) + " freed in another context than the allocation's own", details,
            "Free it in the context that allocated it."};
  }
  details.push_back(
      {Label::caveat,
       "The handle may instead be a released one, whose address this object has taken."});
  return {fmt::format("{} passed where the call takes {}", amount_of(finding),
                      finding.expected ? one_handle_of(*finding.expected) : "another type"),
          details, "Check the cast and the order of the arguments."};
}

const Traits traits = {};

}  // namespace clleak::kinds::wrong_type
