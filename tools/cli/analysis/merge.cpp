#include "tools/cli/analysis/merge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "tools/cli/analysis/sites.hpp"
#include "tools/cli/analysis/totals.hpp"
#include "tools/cli/analysis/verdict.hpp"

namespace clleak {
namespace {

void move_findings(std::vector<Finding>& from, std::vector<Finding>& to,
                   std::size_t first_process) {
  for (Finding& finding : from) {
    for (Part& part : finding.parts) {
      for (std::size_t& process : part.processes) process += first_process;
      for (Creations& creations : part.creations) creations.process += first_process;
      for (KeptAlive& kept : part.kept_alive) kept.process += first_process;
    }
    to.push_back(std::move(finding));
  }
}

std::set<std::string> cause_keys(const std::vector<Finding>& findings) {
  std::set<std::string> keys;
  for (const Finding& finding : findings) keys.insert(finding.cause_key());
  return keys;
}

// A finding is fixed only if no report has it. Where each report has lost another share of it, the
// least is shown.
std::vector<Finding> fixed_in_all(const std::vector<Report>& reports) {
  std::map<std::string, Finding> fixed;
  for (const Report& report : reports) {
    if (!report.baseline) continue;
    for (const Finding& finding : report.baseline->fixed) {
      Finding& least = fixed.try_emplace(finding.cause_key(), finding).first->second;
      if (static_cast<const Evidence&>(finding) < static_cast<const Evidence&>(least))
        least = finding;
    }
  }
  for (const Report& report : reports) {
    if (fixed.empty()) break;
    const std::set<std::string> keys =
        cause_keys(report.baseline ? report.baseline->fixed : report.findings);
    std::erase_if(fixed, [&](const auto& entry) {
      return keys.contains(entry.first) != report.baseline.has_value();
    });
  }
  std::vector<Finding> findings;
  findings.reserve(fixed.size());
  for (auto& [key, finding] : fixed) findings.push_back(std::move(finding));
  return findings;
}

void add_report(Report& sum, Report& report) {
  const std::string whose =
      report.verdict != Verdict::unaudited || report.processes.empty()
          ? ""
          : fmt::format("in the run of process {}, ", report.processes.front().pid);
  for (const std::string& gap : report.gaps) sum.gaps.push_back(whose + gap);
  sum.lost_records = sum.lost_records || report.lost_records;
  sum.num_callers = std::min(sum.num_callers, report.num_callers);
  if (sum.leaks != report.leaks) sum.leaks.reset();
  sum.suppressed += report.suppressed;
  add_rule_uses(sum.suppressions, report.suppressions);
  if (report.baseline) {
    if (!sum.baseline) sum.baseline = {report.baseline->file, {}, {}};
    move_findings(report.baseline->known, sum.baseline->known, sum.processes.size());
  }
  move_findings(report.findings, sum.findings, sum.processes.size());
  move_findings(report.absorbed, sum.absorbed, sum.processes.size());
  move_findings(report.suppressed_findings, sum.suppressed_findings, sum.processes.size());
  std::move(report.processes.begin(), report.processes.end(), std::back_inserter(sum.processes));
}

}  // namespace

void add_rule_uses(std::vector<RuleUse>& uses, const std::vector<RuleUse>& more) {
  uses.reserve(uses.size() + more.size());  // so that the keys, which point into it, stay valid
  std::map<std::pair<int, std::string_view>, RuleUse*> listed;
  for (RuleUse& use : uses) listed.try_emplace({use.line, use.rule}, &use);
  for (const RuleUse& use : more) {
    RuleUse*& known = listed[{use.line, use.rule}];
    if (known != nullptr) {
      known->hits += use.hits;
    } else {
      known = &uses.emplace_back(use);
    }
  }
}

Report merged(std::vector<Report> reports) {
  if (reports.size() == 1) return std::move(reports.front());
  std::vector<Finding> fixed = fixed_in_all(reports);
  Report sum;
  sum.num_callers = max_num_callers;
  sum.leaks = reports.front().leaks;
  bool audited = false;
  for (Report& report : reports) {
    audited = audited || report.verdict != Verdict::unaudited;
    add_report(sum, report);
  }
  for (std::vector<Finding>* findings : sum.own_findings())
    *findings = joined(std::move(*findings), sum.num_callers);
  if (sum.baseline) sum.baseline->fixed = std::move(fixed);
  conclude(sum, audited);
  share_wrappers(sum);
  return sum;
}

Report without_baseline(Report report) {
  if (!report.baseline) return report;
  move_findings(report.baseline->known, report.findings, 0);
  report.baseline.reset();
  report.findings = joined(std::move(report.findings), report.num_callers);
  for (std::vector<Finding>* findings : {&report.findings, &report.absorbed}) {
    for (Finding& finding : *findings) {
      finding.change.reset();
      finding.known = finding.count_in_baseline = 0;
    }
  }
  conclude(report, report.verdict != Verdict::unaudited);
  return report;
}

}  // namespace clleak
