// freed-in-use: SVM or USM freed while a command that names it is proven unfinished.
#include <fmt/core.h>

#include "tools/cli/findings/misuse_sites.hpp"
#include "tools/cli/report/wording.hpp"

namespace clleak {
namespace {

void add_words(Finding& finding, const ledger::MisuseRecord& misuse) {
  finding.summary =
      amount(finding.count, finding.object, finding.bytes) + " freed while still in use";
  finding.details.push_back(
      {"proof", misuse.gated != 0 ? "the command waits for a user event that is still pending"
                                  : "the driver said that the command had not finished"});
  finding.advice = fmt::format(
      "Wait for the command first, or use {}: this call frees at once.",
      misuse.type == ledger::ObjectType::svm ? "clEnqueueSVMFree" : "clMemBlockingFreeINTEL");
}

}  // namespace

std::vector<Finding> find_freed_in_use(const Audit& audit) {
  return find_misuse(audit, ledger::Misuse::freed_in_use, add_words);
}

}  // namespace clleak
