// live-at-death: still referenced when the process ended without its destructors, so not provably a
// leak.
#include "tools/cli/evidence/failed_calls.hpp"
#include "tools/cli/evidence/referenced_objects.hpp"
#include "tools/cli/findings/failure_phrases.hpp"
#include "tools/cli/findings/folds.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::live_at_death {
namespace {

std::vector<Part> find(const Audit& audit) {
  const Audit by_failure = past_wrappers_of_failures(audit);
  std::vector<Part> parts;
  for (std::size_t process = 0; process < audit.snapshots.size(); ++process) {
    const Ending ending = audit.snapshots[process].process.ended;
    if (ending != Ending::signal && ending != Ending::no_exit_hook) continue;
    for (auto& [origin, part] : referenced_objects(audit, by_failure, process))
      parts.push_back(std::move(part));
  }
  return parts;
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

std::optional<Explanation> explain_set_up(const Members& members) {
  return Explanation{
      amounts_in(members) + ", each made once, still referenced when the process died",
      {},
      "None may be needed: a program keeps such objects until it cleans up."};
}

Fold fold(const Finding& finding, const Explanation& /*words*/) {
  return is_one_off(finding) ? Fold{"", explain_set_up} : Fold();
}

}  // namespace

const Definition definition = {
    .find = find,
    .explain = explain,
    .why_it_matters = "The process ran no clean-up, so the object may or may not be a leak.",
    .how_to_fix = "Let the program exit normally, or look at the lines with the most objects.",
    .is_free = has_released_all,
    .fold = fold,
};

}  // namespace clleak::kinds::live_at_death
