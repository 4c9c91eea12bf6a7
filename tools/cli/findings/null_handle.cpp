// null-handle: a null handle passed where the call needs an object.
#include <fmt/core.h>

#include "tools/cli/findings/misuse_sites.hpp"
#include "tools/cli/report/wording.hpp"

namespace clleak {
namespace {

void add_words(Finding& finding, const ledger::MisuseRecord& misuse) {
  finding.severity = Severity::note;
  finding.summary = fmt::format("{} got NULL for {} ({})", listed(finding.calls),
                                one_handle_of(misuse.expected), counted(finding.count, "time"));
  finding.advice = "Skip the call if the handle is NULL, and check whether its creation failed.";
}

}  // namespace

std::vector<Finding> find_null_handles(const Audit& audit) {
  return find_misuse(audit, ledger::Misuse::null_handle, add_words);
}

}  // namespace clleak
