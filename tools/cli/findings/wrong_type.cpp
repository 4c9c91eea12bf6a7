// wrong-type: a live handle of another type.
#include <fmt/format.h>

#include "tools/cli/evidence/misuse_sites.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::wrong_type {

std::vector<Finding> find(const Audit& audit) {
  return find_misuse(audit, ledger::Misuse::wrong_type, Kind::wrong_type);
}

Explanation explain(const Finding& finding) {
  return {fmt::format("{} passed where the call takes {}", amount_of(finding),
                      finding.expected ? one_handle_of(*finding.expected) : "another type"),
          details_of_bad_call(finding),
          "Check the cast and the order of the arguments; or a released handle's address now "
          "belongs to this object."};
}

}  // namespace clleak::kinds::wrong_type
