// over-release: released more often than owned, or freed twice.
#include <fmt/core.h>

#include "tools/cli/findings/misuse_sites.hpp"
#include "tools/cli/report/wording.hpp"

namespace clleak {
namespace {

void add_words(Finding& finding, const ledger::MisuseRecord& misuse) {
  const std::string objects = amount(finding.count, finding.object, finding.bytes);
  if (ledger::is_allocation(misuse.type)) {
    finding.summary = objects + " freed twice";
    finding.advice = "Give the pointer one owner, and set it to NULL once it has been freed.";
    return;
  }
  finding.summary = objects + " released more often than owned";
  finding.advice =
      fmt::format("Drop one of the releases, or call {} wherever the handle gains an owner.",
                  words_for(misuse.type).retain);
}

}  // namespace

std::vector<Finding> find_over_releases(const Audit& audit) {
  return find_misuse(audit, ledger::Misuse::over_release, add_words);
}

}  // namespace clleak
