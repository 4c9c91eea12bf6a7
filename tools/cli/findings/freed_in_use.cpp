// freed-in-use: SVM or USM freed while a command that names it is proven unfinished.
#include <fmt/format.h>

#include "tools/cli/evidence/misuse_sites.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::freed_in_use {

std::vector<Finding> find(const Audit& audit) {
  return find_misuse(audit, ledger::Misuse::freed_in_use, Kind::freed_in_use);
}

Explanation explain(const Finding& finding) {
  std::vector<Detail> details = details_of_bad_call(finding);
  if (finding.has(Figure::waits_for_user_event)) {
    details.push_back({"proof", finding.figure(Figure::waits_for_user_event) != 0
                                    ? "the command waits for a user event that is still pending"
                                    : "the driver said that the command had not finished"});
  }
  return {amount_of(finding) + " freed while still in use", details,
          fmt::format(
              "Wait for the command first, or use {}: this call frees at once.",
              finding.object == ObjectType::svm ? "clEnqueueSVMFree" : "clMemBlockingFreeINTEL")};
}

}  // namespace clleak::kinds::freed_in_use
