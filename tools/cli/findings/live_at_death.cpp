// live-at-death: still referenced at an end that ran no destructors, so not provably a leak.
#include "tools/cli/evidence/referenced_objects.hpp"
#include "tools/cli/findings/failure_phrases.hpp"
#include "tools/cli/findings/folds.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::live_at_death {
namespace {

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

std::vector<Part> find(const Audit& audit) {
  return referenced_objects(audit, {Ending::signal, Ending::no_exit_hook});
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

const Traits traits = {
    .why = "The process ran no clean-up, so the object may or may not be a leak.",
    .fix = "Let the program exit normally, or look at the lines with the most objects.",
    .is_free = has_released_all,
    .fold = fold};

}  // namespace clleak::kinds::live_at_death
