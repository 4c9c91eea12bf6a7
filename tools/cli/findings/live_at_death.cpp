// live-at-death: held when the process ended without its destructors, so not provably a leak.
#include "tools/cli/findings/held_objects.hpp"
#include "tools/cli/report/wording.hpp"

namespace clleak {

std::vector<Finding> find_live_at_death(const Audit& audit) {
  std::vector<Finding> findings;
  for (const HeldFromSite& site :
       held_objects(audit, "live-at-death", {Ending::signal, Ending::no_exit_hook})) {
    Finding finding = describe_held(audit, site);
    finding.kind = "live-at-death";
    finding.severity = Severity::warning;
    finding.summary =
        amount(finding.count, finding.object, finding.bytes) + " still held when the process died";
    finding.advice = finding.count == 1
                         ? "Let the program exit normally to learn whether it would release this."
                         : "If that is more than the program needs at once, release them sooner.";
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace clleak
