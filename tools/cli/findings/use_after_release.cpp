// use-after-release: a dead handle in a call, a wait list, or a kernel argument at launch.
#include <fmt/format.h>

#include "tools/cli/evidence/bad_calls.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::use_after_release {
namespace {

std::string advice_for(const Finding& finding) {
  if (finding.route == Route::kernel_argument && is_pointer(finding.object))
    return "Free it once the kernel has finished, or set the argument to memory that is live.";
  if (finding.route == Route::kernel_argument)
    return "Keep it until the launch, or set the argument again: setting an argument retains "
           "nothing.";
  if (finding.route == Route::wait_list)
    return "Take the event out of the list when you release it, or release it after this call.";
  if (is_pointer(finding.object)) return "Free it after its last use.";
  return fmt::format("Release it after its last use; code that only borrows it must call {} first.",
                     functions_for(finding.object).retain);
}

}  // namespace

std::vector<Part> find(const Audit& audit) {
  return bad_calls(audit, ledger::Misuse::use_after_release);
}

Explanation explain(const Finding& finding) {
  if (finding.reason == Reason::system_svm) {
    Explanation words{
        "a kernel was given a pointer into " + amount_of(finding) + " that had been freed",
        details_of_bad_call(finding),
        "If the pointer is stale, free the memory after its last launch. To tell, "
        "run again with --quarantine."};
    words.details.push_back({Label::caveat,
                             "This device takes ordinary host memory too, and some may have that "
                             "address now."});
    return words;
  }
  return {fmt::format("{} used after {}", amount_of(finding),
                      is_pointer(finding.object) ? "being freed" : "the last release"),
          details_of_bad_call(finding), advice_for(finding)};
}

const Traits traits = {.needs_rows = [](const Finding&) { return true; }};

}  // namespace clleak::kinds::use_after_release
