#include "tools/cli/analysis/acceptance.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "tools/cli/analysis/absorb.hpp"
#include "tools/cli/analysis/baseline.hpp"
#include "tools/cli/analysis/causes.hpp"
#include "tools/cli/analysis/changes.hpp"
#include "tools/cli/analysis/merge.hpp"
#include "tools/cli/analysis/rule_index.hpp"
#include "tools/cli/analysis/sites.hpp"
#include "tools/cli/analysis/totals.hpp"
#include "tools/cli/analysis/verdict.hpp"
#include "tools/cli/read/input_file.hpp"
#include "tools/cli/read/saved_report.hpp"
#include "tools/cli/symbols/debug_files.hpp"

namespace clleak {
namespace {

struct Suppressed {
  std::uint64_t whole_findings = 0;
  std::vector<std::uint64_t> hits;  // for each rule
  std::vector<Finding> findings;
};

Suppressed suppress(std::vector<Finding>& findings, const std::vector<Rule>& rules,
                    const Report& report) {
  Suppressed result{0, std::vector<std::uint64_t>(rules.size()), {}};
  if (rules.empty() || findings.empty()) return result;
  RuleIndex index(rules);
  for (Finding& finding : std::exchange(findings, {})) {
    const auto first_match = [&index, kind = finding.kind,
                              program = program_of(finding, report)](const Related& path) {
      return index.first_match(kind, path, program);
    };
    const auto has_rule = [&](const Related& path) { return first_match(path).has_value(); };
    const std::vector<Related> causes = whole_causes(finding);
    Halves halves = split(std::move(finding), causes, has_rule, report.num_callers);
    if (halves.taken) {
      for (const Related& path : whole_causes(*halves.taken))
        result.hits.at(first_match(path).value()) += std::max<std::uint64_t>(path.count, 1);
      (halves.rest ? halves.rest->suppressed : result.whole_findings) +=
          halves.rest ? halves.taken->count : 1;
      Finding& taken = result.findings.emplace_back(std::move(*halves.taken));
      taken.suppressed = taken.known = taken.count_in_baseline = 0;
      taken.change.reset();
    }
    if (halves.rest) findings.push_back(std::move(*halves.rest));
  }
  return result;
}

// What a rule hides in this report has not been fixed, and must not make room for something else
// either. So the rules that had hits, now or when the report was saved, are applied to the
// baseline too.
Report without_what_is_suppressed(Report baseline, const Report& report) {
  std::vector<Rule> rules;
  for (const RuleUse& use : report.suppressions) {
    if (std::optional<Rule> rule = use.hits > 0 ? recorded_rule(use) : std::nullopt)
      rules.push_back(std::move(*rule));
  }
  suppress(baseline.findings, rules, baseline);
  suppress(baseline.absorbed, rules, baseline);
  return baseline;
}

// Returns those of the findings that are not accepted, and counts the others in the report.
std::vector<Finding> not_accepted(std::vector<Finding> findings, const Acceptance& acceptance,
                                  Report& report) {
  Suppressed suppressed = suppress(findings, acceptance.rules, report);
  const bool had_some = !report.suppressed_findings.empty();
  std::ranges::move(suppressed.findings, std::back_inserter(report.suppressed_findings));
  if (had_some && !suppressed.findings.empty())
    report.suppressed_findings = joined(std::move(report.suppressed_findings), report.num_callers);
  report.suppressed += suppressed.whole_findings;
  std::vector<RuleUse> uses;
  for (std::size_t i = 0; i < acceptance.rules.size(); ++i)
    uses.emplace_back(acceptance.rules[i].use).hits = suppressed.hits[i];
  add_rule_uses(report.suppressions, uses);
  if (acceptance.baseline && !findings.empty()) {
    take_known(findings, without_what_is_suppressed(*acceptance.baseline, report),
               report.num_callers, report.baseline->known);
  }
  return findings;
}

}  // namespace

Acceptance Acceptance::from(const Options& options) {
  Acceptance acceptance{{}, options.baseline, {}, options.leaks};
  std::set<std::string> files;
  for (const std::string& file : options.suppressions) {
    if (!files.insert(file).second) continue;
    InputFile input(file, rules_limit);
    for (Rule& rule : parse_rules(input.whole(), file)) acceptance.rules.push_back(std::move(rule));
  }
  DebugFiles::check(options.debug_dirs);
  if (!options.baseline.empty()) {
    acceptance.baseline = without_baseline(read_saved_report(options.baseline));
    refine_stacks(*acceptance.baseline, options);  // or its frames would lack the run's new names
  }
  return acceptance;
}

void Acceptance::apply(Report& report) const {
  const bool audited = report.verdict != Verdict::unaudited;
  if (baseline) {
    report = without_baseline(std::move(report));
    report.baseline = {baseline_file, {}, {}};
    add_changes(report, *baseline);
  }
  if (leaks) report.leaks = leaks;
  set_severity_of_leaks(report);

  // Growth is accepted last, because it is a finding only if no leak absorbs it, and that depends
  // on which leaks are accepted.
  Absorption absorption(report);
  report.findings = not_accepted(std::exchange(report.findings, {}), *this, report);
  set_severity_of_leaks(report);  // what is left of a leak may be a one-off
  for (Finding& growth : not_accepted(absorption.absorb(report), *this, report))
    report.findings.push_back(std::move(growth));

  if (baseline)
    report.baseline->fixed = fixed_since(without_what_is_suppressed(*baseline, report), report);
  conclude(report, audited);
}

}  // namespace clleak
