// leak: the program still had a reference after a normal exit and all destructors.
#include <fmt/format.h>

#include <algorithm>

#include "tools/cli/analysis/trend.hpp"
#include "tools/cli/evidence/referenced_objects.hpp"
#include "tools/cli/findings/failure_phrases.hpp"
#include "tools/cli/findings/folds.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/leak_blame.hpp"
#include "tools/cli/findings/phrases.hpp"
#include "tools/cli/symbols/bindings.hpp"
#include "tools/cli/symbols/libraries.hpp"

namespace clleak::kinds::leak {
namespace {

std::string rate_of(const Creations& leaks) {
  std::vector<std::string> rates;
  if (std::string rate = rate_per_command(leaks.count, leaks.commands_in_run); !rate.empty())
    rates.push_back(std::move(rate));
  if (const std::uint64_t milliseconds = leaks.milliseconds.length();
      milliseconds >= Creations::milliseconds_for_a_rate)
    rates.push_back(rounded(per_second(leaks.count, milliseconds * 1'000'000)) + " per second");
  return rates.empty() ? "" : ", about " + listed(rates);
}

std::string describe_trend(const Finding& finding) {
  const std::optional<LeakTrend> trend = trend_of(finding.parts);
  if (finding.trend == Trend::one_off) {
    return trend && trend->creations.kernels.size() > 1
               ? "one-off: a fixed set of different kernels"
               : "one-off: no call path leaked more than once";
  }
  if (finding.trend == Trend::bounded) return "a bounded set: it did not go on growing in this run";
  return "kept leaking as the program ran" +
         (trend && trend->trend == Trend::kept_leaking ? rate_of(trend->creations) : "");
}

// The first thing that it says must be safe, whichever of the possible faults is the true one.
std::string advice_for(const Finding& finding) {
  if (const Frame* frame = frame_of_bindings_fault(finding)) {
    return fmt::format(
        "The fault is in {}, not in your code. Report it there, and avoid this call meanwhile.",
        binding_of(*frame));
  }
  const ObjectWords words = functions_for(finding.object);
  if (finding.figure(Figure::awaiting_cleaner) == finding.count) {
    return fmt::format(
        "Release {} explicitly after its last use, with try-with-resources or the Cleanable's "
        "clean().",
        finding.count == 1 ? "it" : "each");
  }
  if (const std::string library = library_under_site(finding.stack_to_change()); !library.empty()) {
    return fmt::format(
        "Release or destroy what this line got from {}, or call that library's clean-up. If the "
        "program does so already, tell the library's makers.",
        library);
  }
  if (!finding.suspect_retains().empty()) {
    // If that retain has an owner, removing it would destroy the object under that owner.
    return fmt::format(
        "Call {} when the owner of the suspect {} has finished with it. If nothing there keeps "
        "the handle, you can drop that retain instead.",
        words.release, words.retain);
  }
  const char* which = finding.count == 1 ? "it" : "each";
  const std::string release = fmt::format("Call {} on {} after its last use", words.release, which);
  if (finding.with_role(Role::suspect).empty() && !finding.with_role(Role::retained).empty())
    return fmt::format("{}, and once more for every {}.", release, words.retain);
  if (const Stack& stack = finding.whole_stack();
      path_start(stack) > 0 && !binding_of(stack.front()).empty()) {
    return fmt::format(
        "Let the {} object that owns {} be destroyed. If you took the handle out of that object, "
        "call {}.",
        binding_of(stack.front()), which, words.release);
  }
  // Others from the same paths were released, so the release is there but does not reach these.
  if (const std::uint64_t created = finding.figure(Figure::created); created > finding.count) {
    return release +
           (created - finding.count < finding.count
                ? ". Few are released now: look for a variable that is overwritten, as in a loop."
                : ". Most are released already: look for a branch or an early return that skips "
                  "it.");
  }
  const bool is_event = !finding.calls.empty() && finding.calls.front().starts_with("clEnqueue");
  return release + (is_event ? ", or pass NULL if the event is not needed." : ".");
}

}  // namespace

// Their trend, and the severity that --leaks gives that, wait until it is known what is accepted.
std::vector<Part> find(const Audit& audit) {
  std::vector<Part> parts = referenced_objects(audit, {Ending::exit});
  for (Part& part : parts) {
    if (audit.snapshots[part.processes.front()].loader_shut_down)
      part.figures[Figure::loader_shut_down] = 1;
  }
  return parts;
}

Explanation explain(const Finding& finding) {
  Explanation words{
      amount_of(finding) + (is_pointer(finding.object) ? " never freed" : " never released"),
      details_of_blame(finding), advice_for(finding)};
  if (const std::uint64_t created = finding.figure(Figure::created); created > finding.count)
    words.summary += fmt::format(", of {} created this way", with_commas(created));
  if (finding.has(Figure::too_many_paths)) {
    words.details.push_back(
        {Label::caveat,
         "So many call paths retained or released it that clleak cannot name a suspect."});
  }
  if (const std::uint64_t references = finding.figure(Figure::references);
      references > finding.count)
    words.details.push_back({Label::history, counted(references, "reference") +
                                                 " never released, counting the retains"});
  if (finding.trend && finding.trend->known())
    words.details.push_back({Label::trend, describe_trend(finding)});
  explain_unwaited_users(finding, words);
  explain_error_path(finding, words);
  return words;
}

const Traits traits = {
    .is_free = has_released_all, .fold = fold_of_leak, .spares_death_tests = true};

}  // namespace clleak::kinds::leak
