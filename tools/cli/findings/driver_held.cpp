// driver-held: released and no longer needed, yet the driver never destroyed it.
#include "tools/cli/evidence/creation_sites.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::driver_held {

std::vector<Finding> find(const Audit& audit) {
  const auto select = [&](const Creator& creator) {
    // Only at a normal exit has the driver had time to catch up.
    constexpr std::uint64_t more_than_a_lag = 16;
    const bool exited = audit.snapshots[creator.process].process.ended == Ending::exit;
    return creator.counts->undestroyed().count >= (exited ? 1 : more_than_a_lag);
  };
  const auto part_for = [&](const Creator& creator) {
    return part_of(audit, creator, creator.counts->undestroyed());
  };
  return findings_at(audit, creation_sites(audit, select), Kind::driver_held, Severity::note,
                     part_for);
}

Explanation explain(const Finding& finding) {
  return {"the driver never destroyed " + amount_of(finding) + " that the program released",
          {{"why", "no command or object that clleak knows of still needs the memory"}},
          "Reuse the memory to limit the harm, and try another version of the driver."};
}

}  // namespace clleak::kinds::driver_held
