#include "tools/cli/analysis/acceptance.hpp"

#include <algorithm>
#include <functional>

#include "tools/cli/analysis/absorb.hpp"
#include "tools/cli/analysis/baseline.hpp"
#include "tools/cli/analysis/changes.hpp"
#include "tools/cli/analysis/grouping.hpp"
#include "tools/cli/analysis/rule_index.hpp"
#include "tools/cli/analysis/trend.hpp"

namespace clleak {
namespace {

using Select = std::function<bool(const Part&)>;

bool is_suppressed(const Part& part) { return part.disposition == Disposition::suppressed; }

std::vector<Part*> parts_where(Draft& draft, const Select& select) {
  std::vector<Part*> parts;
  for (Part& part : draft.parts) {
    if (select(part)) parts.push_back(&part);
  }
  return parts;
}

// Returns the rules with their hits.
std::vector<RuleUse> suppress(const std::vector<Part*>& parts, const std::vector<Rule>& rules,
                              const RunFacts& run) {
  std::vector<RuleUse> uses;
  for (const Rule& rule : rules) uses.emplace_back(rule.use).hits = 0;
  if (rules.empty() || parts.empty()) return uses;
  RuleIndex index(rules);
  for (Part* part : parts) {
    for (const auto& [rule, hits] : index.hits_of(*part, run.program_of(*part))) {
      uses[rule].hits += hits;
      part->disposition = Disposition::suppressed;
    }
  }
  return uses;
}

// The baseline's parts, on the same footing as those of the run.
std::vector<Part> comparable_parts(Draft baseline, const Draft& run) {
  // What a rule hides in this run has not been fixed, and must not make room for something else
  // either. So the rules that had hits, now or when the run was saved, go for the baseline too.
  std::vector<Rule> rules = recorded_rules(run.suppressions);
  std::erase_if(rules, [](const Rule& rule) { return rule.use.hits == 0; });
  suppress(parts_where(baseline, [](const Part&) { return true; }), rules, baseline);
  std::erase_if(baseline.parts, is_suppressed);

  // A leak is no worse for being judged by a stricter --leaks, or on more evidence.
  for (Part& part : baseline.parts) {
    if (part.kind == Kind::leak &&
        (run.leaks != Leaks::recurring || part.has(Figure::spread_is_unknown)))
      part.severity = Severity::error;
  }
  return std::move(baseline.parts);
}

void forget_baseline(Draft& draft) {
  draft.baseline.reset();
  for (Part& part : draft.parts) {
    if (part.disposition == Disposition::known) part.disposition = Disposition::reported;
    part.change.reset();
    part.count_in_baseline = 0;
  }
}

}  // namespace

Report Acceptance::report_on(Draft draft) const {
  if (leaks) draft.leaks = leaks;
  if (baseline) {
    forget_baseline(draft);
    draft.baseline = {baseline_file, {}, {}};
    add_changes(draft, *baseline);
  }
  const int frames = std::min(baseline ? baseline->num_callers : 0, draft.num_callers);
  const auto accept = [&](bool absorbable) {
    const Select is_open = [&](const Part& part) {
      return part.disposition == Disposition::reported &&
             (part.kind == Kind::growth || part.kind == Kind::crash) == absorbable;
    };
    add_rule_uses(draft.suppressions, suppress(parts_where(draft, is_open), rules, draft));
    judge_leaks(draft);
    if (const std::vector<Part*> open = parts_where(draft, is_open); baseline && !open.empty())
      mark_known(open, comparable_parts(*baseline, draft), frames);
  };
  // Growth and crashes are accepted last, because they are findings only if no other absorbs them,
  // and that depends on which others are accepted.
  accept(false);
  absorb_growth(draft.parts);
  absorb_crashes(draft.parts);
  accept(true);

  if (baseline) {
    const auto seen = parts_where(draft, std::not_fn(is_suppressed));
    draft.baseline->fixed = findings_from(
        fixed_parts(seen, comparable_parts(*baseline, draft), frames), baseline->num_callers);
  }
  return grouped(std::move(draft));
}

void accept_known_for_good(Draft& draft) {
  std::erase_if(draft.parts,
                [](const Part& part) { return part.disposition == Disposition::known; });
  forget_baseline(draft);
}

}  // namespace clleak
