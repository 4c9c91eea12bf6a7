// live-at-death: still referenced when the process ended without its destructors, so not provably a
// leak.
#include "tools/cli/evidence/referenced_objects.hpp"
#include "tools/cli/findings/failure_phrases.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::live_at_death {

std::vector<Finding> find(const Audit& whole) {
  const auto endings = {Ending::signal, Ending::no_exit_hook};
  const Audit audit = past_wrappers_of_referenced(whole, endings);
  std::vector<Finding> findings;
  for (ReferencedAtSite& site : referenced_objects(audit, endings)) {
    findings.push_back(finding_of(audit, Kind::live_at_death, Severity::warning, site.type,
                                  std::move(site.parts)));
  }
  return findings;
}

Explanation explain(const Finding& finding) {
  Explanation words{amount_of(finding) + " still referenced when the process died",
                    {},
                    finding.count == 1
                        ? "Let the program exit normally to learn whether it would release this."
                        : "If that is more than the program needs at once, release them sooner."};
  explain_unwaited_users(finding, words);
  explain_error_path(finding, words);
  return words;
}

}  // namespace clleak::kinds::live_at_death
