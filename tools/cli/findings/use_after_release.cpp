// use-after-release: a dead handle in a call, a wait list, or a kernel argument at launch.
#include <fmt/core.h>

#include "tools/cli/findings/misuse_sites.hpp"
#include "tools/cli/report/wording.hpp"

namespace clleak {
namespace {

void add_words(Finding& finding, const ledger::MisuseRecord& misuse) {
  const bool is_pointer = ledger::is_allocation(misuse.type);
  finding.summary =
      fmt::format("{} used after {}", amount(finding.count, finding.object, finding.bytes),
                  is_pointer ? "being freed" : "the last release");
  if (misuse.route == ledger::Route::kernel_argument) {
    finding.advice =
        "Keep it until the launch, or set the argument again: setting an argument retains nothing.";
  } else if (misuse.route == ledger::Route::wait_list) {
    finding.advice =
        "Take the event out of the list when you release it, or release it after this call.";
  } else {
    finding.advice =
        is_pointer
            ? "Free it after its last use."
            : fmt::format(
                  "Release it after its last use; code that only borrows it must call {} first.",
                  words_for(misuse.type).retain);
  }
}

}  // namespace

std::vector<Finding> find_uses_after_release(const Audit& audit) {
  return find_misuse(audit, ledger::Misuse::use_after_release, add_words);
}

}  // namespace clleak
