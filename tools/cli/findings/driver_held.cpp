// driver-held: released and idle, yet the driver never destroyed it.
#include "tools/cli/findings/creation_sites.hpp"
#include "tools/cli/report/wording.hpp"

namespace clleak {

std::vector<Finding> find_driver_held(const Audit& audit) {
  const auto select = [&](const Creator& creator) {
    // Only at a normal exit has the driver had time to catch up.
    constexpr std::uint64_t more_than_a_lag = 16;
    const bool exited = audit.snapshots[creator.process].process.ended == Ending::exit;
    return creator.counts->undestroyed().count >= (exited ? 1 : more_than_a_lag);
  };
  std::vector<Finding> findings;
  for (const CreationSite& site : creation_sites(audit, select)) {
    Finding finding = describe_site(audit, site, &ledger::StackRecord::undestroyed);
    finding.kind = "driver-held";
    finding.severity = Severity::note;
    finding.summary = "the driver never destroyed " +
                      amount(finding.count, finding.object, finding.bytes) +
                      " that the program released";
    finding.details.push_back(
        {"why", "no command or object that clleak knows of still needs the memory"});
    finding.advice = "Reuse the memory to limit the harm, and try another version of the driver.";
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace clleak
