// wrong-type: a live handle of another type.
#include <fmt/core.h>

#include "tools/cli/findings/misuse_sites.hpp"
#include "tools/cli/report/wording.hpp"

namespace clleak {
namespace {

void add_words(Finding& finding, const ledger::MisuseRecord& misuse) {
  finding.summary = fmt::format("{} passed where the call takes {}",
                                amount(finding.count, finding.object, finding.bytes),
                                one_handle_of(misuse.expected));
  finding.advice =
      "Check the cast and the order of the arguments; or a released handle's address now belongs "
      "to this object.";
}

}  // namespace

std::vector<Finding> find_wrong_types(const Audit& audit) {
  return find_misuse(audit, ledger::Misuse::wrong_type, add_words);
}

}  // namespace clleak
