// live-at-death: still referenced at an end that ran no destructors, so not provably a leak.
#include <algorithm>

#include "tools/cli/analysis/trend.hpp"
#include "tools/cli/evidence/referenced_objects.hpp"
#include "tools/cli/evidence/samples.hpp"
#include "tools/cli/findings/failure_phrases.hpp"
#include "tools/cli/findings/folds.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::live_at_death {
namespace {

constexpr const char* advice_for_leak_sanitizer =
    "LeakSanitizer ended the process before its last destructors. Set LSAN_OPTIONS=exitcode=0 to "
    "let the audit finish.";

// It was made once or in one go, and did not keep growing as the process worked.
bool is_set_up(const Snapshot& snapshot, const Part& part) {
  const std::optional<LeakTrend> trend = trend_of({&part, 1});
  if (!trend || trend->trend != Trend::kept_leaking) return true;
  const Interval calls = trend->creations.calls;
  const std::vector<const ledger::SampleRecord*> samples = samples_by_calls(snapshot);
  const auto from = [&](std::uint64_t call) {
    return std::ranges::lower_bound(samples, call, {}, &ledger::SampleRecord::calls);
  };
  if (from(calls.last) == samples.end()) return false;
  const ledger::SampleRecord& done = **from(calls.last);
  const bool has_worked_since = snapshot.process.commands > done.commands;
  return has_worked_since && (*from(calls.first))->uses == done.uses;
}

std::optional<Explanation> explain_set_up(const Members& members) {
  return Explanation{
      amounts_in(members) + ", each made once, still referenced when the process died",
      {},
      members.front()->has(Figure::leak_sanitizer)
          ? advice_for_leak_sanitizer
          : "None may be needed: a program keeps such objects until it cleans up."};
}

Fold fold(const Finding& finding, const Explanation& /*words*/) {
  return is_one_off(finding) ? Fold{"", explain_set_up} : Fold();
}

}  // namespace

std::vector<Part> find(const Audit& audit) {
  std::vector<Part> parts =
      referenced_objects(audit, {Ending::signal, Ending::no_exit_hook, Ending::driver_exit});
  for (Part& part : parts) {
    const Snapshot& snapshot = audit.snapshots[part.processes.front()];
    // A pool ends its workers without asking. So if the program exited with status 0, the set-up of
    // its other processes is only a note.
    if (snapshot.is_worker && is_set_up(snapshot, part)) part.severity = Severity::note;
    if (snapshot.was_ended_by_leak_sanitizer()) part.figures[Figure::leak_sanitizer] = 1;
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
  if (finding.has(Figure::leak_sanitizer)) words.advice = advice_for_leak_sanitizer;
  return words;
}

const Traits traits = {.is_free = has_released_all, .fold = fold, .spares_death_tests = true};

}  // namespace clleak::kinds::live_at_death
