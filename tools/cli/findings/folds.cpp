#include "tools/cli/findings/folds.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "tools/cli/analysis/trend.hpp"
#include "tools/cli/findings/explanation.hpp"
#include "tools/cli/findings/failure_phrases.hpp"
#include "tools/cli/findings/leak_blame.hpp"
#include "tools/cli/findings/phrases.hpp"
#include "tools/cli/symbols/libraries.hpp"

namespace clleak {
namespace {

// The same for lines of one function that ran in the same calls of it.
std::string invocations_of(const Finding& finding) {
  std::set<std::string> keys;
  for (const Related* path : finding.paths_to_change()) {
    const std::size_t site = site_index(path->stack);
    if (site == path->stack.size()) continue;
    keys.insert(path->stack[site].module + '\0' + path->stack[site].function + '\0' +
                key_from(path->stack, site + 1));
  }
  return fmt::format("{}", fmt::join(keys, "\n"));
}

// To release each object once would not do, a Cleaner is to do it, or the retain may be a
// binding's.
bool has_a_fix_of_its_own(const Finding& leak) {
  return leak.figure(Figure::references) > leak.count || leak.has(Figure::awaiting_cleaner) ||
         (!leak.suspect_retains().empty() && leak.stack_to_change().front().binding);
}

std::map<Object, ObjectTotal> totals_of(const Members& members) {
  std::map<Object, ObjectTotal> totals;
  for (const Finding* finding : members)
    totals[finding->object].add({finding->object, finding->count, finding->bytes});
  return totals;
}

// Two stray buffers in one function are two faults. With what they were made from, they are a
// set-up that is never torn down.
std::optional<Explanation> explain_leaked_set_up(const Members& members) {
  const std::map<Object, ObjectTotal> totals = totals_of(members);
  if (totals.size() == 1 ||
      (!totals.contains(ObjectType::context) && !totals.contains(ObjectType::program)))
    return {};
  const bool is_librarys = std::ranges::none_of(members, [](const Finding* leak) {
    return library_under_site(leak->stack_to_change()).empty();
  });
  const std::string advice =
      is_librarys ? "Call the library's clean-up, if it has one."
                  : "Release each once, when its owner has finished with it: that clean-up is "
                    "missing, or never runs.";
  return Explanation{
      amounts_in(members) + " set up once and never released", details_of_blame(*members.front()),
      advice + " If they are meant to last as long as the process, pass --leaks recurring."};
}

std::optional<Explanation> explain_left_by_failure(const Members& members) {
  const Related& failed = *members.front()->with_role(Role::failed).front();
  Explanation words{
      amounts_in(members) + " never released after " + failed.call + " failed", {}, ""};
  explain_error_path(*members.front(), words);
  return words;
}

}  // namespace

bool is_one_off(const Finding& finding) {
  if (finding.kind == Kind::leak) return finding.trend == Trend::one_off;
  if (finding.kind != Kind::live_at_death) return false;
  const std::optional<LeakTrend> trend = trend_of(finding.parts);
  return trend ? trend->trend == Trend::one_off : finding.count == 1;
}

std::string amounts_in(const Members& members) {
  std::vector<ObjectTotal> totals;
  for (const auto& [object, total] : totals_of(members)) totals.push_back(total);
  return amounts_of(totals);
}

std::string function_key(const Frame& frame) {
  return frame.module + '\n' + frame.file + '\n' + frame.function;
}

std::optional<Explanation> explain_sum(const Members& members) {
  Finding sum = *members.front();
  sum.stored_words.reset();
  std::set<std::string> calls(sum.calls.begin(), sum.calls.end());
  for (const Finding* more : std::span(members).subspan(1)) {
    sum.count += more->count;
    sum.bytes += more->bytes;
    for (const Figure figure : {Figure::created, Figure::peak}) {
      if (more->has(figure)) sum.figures[figure] += more->figure(figure);
    }
    calls.insert(more->calls.begin(), more->calls.end());
    if (more->object != sum.object) sum.object = Object::named("handle");
  }
  sum.calls.assign(calls.begin(), calls.end());
  Explanation words = explain(sum);
  words.summary += ", from " + counted(members.size(), "site");
  words.details = sum.kind == Kind::leak ? details_of_blame(sum) : std::vector<Detail>();
  if (std::ranges::count(members, Trend::kept_leaking, &Finding::trend) > 0)
    words.details.push_back({Label::trend, "kept leaking as the program ran"});
  return words;
}

Fold fold_by_function(const Finding& finding, const Explanation& /*words*/) {
  return {function_key(finding.stack[site_index(finding.stack)]) + '\n' + finding.object.name(),
          explain_sum};
}

Fold fold_of_leak(const Finding& leak, const Explanation& words) {
  if (leak.growth || has_a_fix_of_its_own(leak)) return {};
  if (leak.is_left_by_failure())
    return {"after " + failure_and_place(*leak.with_role(Role::failed).front()),
            explain_left_by_failure};
  if (is_one_off(leak)) return {"set up by " + invocations_of(leak), explain_leaked_set_up};
  // A module with no lines cannot tell apart the leaks that have the same fix.
  const Frame& site = leak.stack[site_index(leak.stack)];
  if (site.line != 0 || !leak.suspect_retains().empty()) return {};
  return {"in " + site.module + '\n' + leak.object.name() + '\n' + words.advice, explain_sum};
}

}  // namespace clleak
