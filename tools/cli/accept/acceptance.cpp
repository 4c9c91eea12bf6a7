#include "tools/cli/accept/acceptance.hpp"

#include <algorithm>
#include <utility>

#include "clleak/shared/posix.hpp"
#include "tools/cli/accept/baseline.hpp"
#include "tools/cli/report/json_report.hpp"
#include "tools/cli/report/merge.hpp"
#include "tools/cli/report/regroup.hpp"

namespace clleak {
namespace {

// Notes the causes that go, and leaves the rest in `findings`.
std::optional<Finding> take_accepted(Finding finding, const std::vector<bool>& flags,
                                     const char* figure, std::vector<Finding>& findings,
                                     AcceptedPaths& accepted) {
  Parts parts = split(std::move(finding), flags);
  if (parts.rest && parts.accepted) parts.rest->figures[figure] += parts.accepted->count;
  if (parts.rest) findings.push_back(std::move(*parts.rest));
  if (!parts.accepted) return {};
  for (const Related& path : causes_of(*parts.accepted)) accepted.add(*parts.accepted, path);
  return std::move(parts.accepted);
}

}  // namespace

Acceptance::Acceptance(const Options& options) : baseline_file_(options.baseline) {
  for (const std::string& file : options.suppressions) {
    if (std::ranges::any_of(rules_, [&](const Rule& rule) { return rule.use.file == file; }))
      continue;
    std::ranges::move(parse_rules(read_input(file), file), std::back_inserter(rules_));
  }
  if (baseline_file_.empty()) return;
  baseline_ = without_baseline(read_saved_report(baseline_file_));
  // What is suppressed now has not been fixed.
  AcceptedPaths unused;
  suppress(*baseline_, unused);
}

AcceptedPaths Acceptance::apply(Report& report) const {
  AcceptedPaths accepted;
  if (baseline_) report = without_baseline(std::move(report));
  suppress(report, accepted);
  for (Finding& finding : report.findings) tidy(finding, report.num_callers);
  if (baseline_) compare_with_baseline(report, accepted);
  return accepted;
}

void Acceptance::suppress(Report& report, AcceptedPaths& accepted) const {
  if (rules_.empty()) return;
  std::vector<std::uint64_t> hits(rules_.size());
  for (Finding& finding : std::exchange(report.findings, {})) {
    const auto rule_for = [this, kind = finding.kind](const Related& path) {
      return static_cast<std::size_t>(
          std::ranges::find_if(rules_, [&](const Rule& rule) { return rule.matches(kind, path); }) -
          rules_.begin());
    };
    std::vector<bool> flags;
    for (const Related& path : causes_of(finding)) flags.push_back(rule_for(path) < rules_.size());
    const std::size_t kept = report.findings.size();
    const auto gone =
        take_accepted(std::move(finding), flags, "suppressed", report.findings, accepted);
    if (!gone) continue;
    if (report.findings.size() == kept) ++report.suppressed;
    for (const Related& path : causes_of(*gone))
      hits.at(rule_for(path)) += std::max<std::uint64_t>(path.count, 1);
  }
  for (std::size_t i = 0; i < rules_.size(); ++i) {
    const RuleUse& rule = rules_[i].use;
    // A saved report may have met the rule before.
    const auto known = std::ranges::find_if(report.suppressions, [&](const RuleUse& use) {
      return use.rule == rule.rule && use.line == rule.line;
    });
    (known != report.suppressions.end() ? *known : report.suppressions.emplace_back(rule)).hits +=
        hits[i];
  }
}

void Acceptance::compare_with_baseline(Report& report, AcceptedPaths& accepted) const {
  const Comparison comparison = compare(*baseline_, report);
  BaselineUse& use = report.baseline.emplace(BaselineUse{baseline_file_, {}, {}});
  auto match = comparison.matches.begin();
  for (Finding& finding : std::exchange(report.findings, {})) {
    const std::size_t kept = report.findings.size();
    if (auto known =
            take_accepted(std::move(finding), match->known, "known", report.findings, accepted))
      use.known.push_back(std::move(*known));
    if (report.findings.size() > kept) {
      report.findings.back().change = match->grown ? "grown" : "new";
      if (match->old_count != 0) report.findings.back().figures["baseline"] = match->old_count;
    }
    ++match;
  }

  for (std::size_t i = 0; i < baseline_->findings.size(); ++i) {
    std::optional<Finding> fixed = split(baseline_->findings[i], comparison.gone[i]).accepted;
    if (!fixed) continue;
    fixed->processes.clear();
    fixed->related.clear();
    use.fixed.push_back(std::move(*fixed));
  }
}

}  // namespace clleak
