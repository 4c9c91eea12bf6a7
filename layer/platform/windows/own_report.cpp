#include "layer/process/own_report.hpp"

#include "common/platform/processes.hpp"
#include "layer/process/log.hpp"

namespace clleak::layer {

// The user's `clleak report` reads CLLEAK_OPTIONS by itself.
void prepare_own_report(const std::vector<std::string>& /*options*/, const LedgerWriter* /*ledger*/,
                        int /*error*/) {}

bool can_make_own_report() { return false; }

std::optional<int> make_own_report(const LedgerWriter* ledger) {
  if (ledger != nullptr) {
    say("for this process's report and exit status, run: clleak report " +
        std::to_string(this_process()));
  }
  return {};
}

}  // namespace clleak::layer
