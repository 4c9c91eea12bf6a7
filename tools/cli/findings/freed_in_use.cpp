// freed-in-use: SVM or USM freed while a command that names it has not been waited for.
#include <fmt/format.h>

#include "tools/cli/evidence/misuse_sites.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::freed_in_use {

std::vector<Finding> find(const Audit& audit) {
  std::vector<Finding> findings =
      find_misuse(audit, ledger::Misuse::freed_in_use, Kind::freed_in_use);
  // Either value of that figure is a proof that the command had not finished.
  for (Finding& finding : findings) {
    if (!finding.has(Figure::waits_for_user_event)) finding.severity = Severity::warning;
  }
  return findings;
}

Explanation explain(const Finding& finding) {
  std::vector<Detail> details = details_of_bad_call(finding);
  if (finding.has(Figure::waits_for_user_event)) {
    details.push_back({"proof", finding.figure(Figure::waits_for_user_event) != 0
                                    ? "the command waits for a user event that is still pending"
                                    : "the driver said that the command had not finished"});
  }
  const bool is_proven = finding.severity == Severity::error;
  if (!is_proven) {
    details.push_back({"why",
                       "the command may have finished in this run, but a slower device would still "
                       "need the memory"});
  }
  return {
      amount_of(finding) + (is_proven ? " freed while still in use"
                                      : " freed with no wait for a command that uses the memory"),
      details,
      fmt::format(
          "Wait for the command first, or use {}: this call frees at once.",
          finding.object == ObjectType::svm ? "clEnqueueSVMFree" : "clMemBlockingFreeINTEL")};
}

}  // namespace clleak::kinds::freed_in_use
