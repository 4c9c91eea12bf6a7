#include "tools/cli/report/merge.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tools/cli/report/regroup.hpp"

namespace clleak {
namespace {

void move_findings(std::vector<Finding>& from, std::vector<Finding>& to,
                   std::size_t first_process) {
  for (Finding& finding : from) {
    for (std::size_t& process : finding.processes) process += first_process;
    to.push_back(std::move(finding));
  }
}

void add_rule_uses(std::vector<RuleUse>& sums, const std::vector<RuleUse>& uses) {
  for (const RuleUse& use : uses) {
    const auto known = std::ranges::find_if(
        sums, [&](const RuleUse& sum) { return sum.rule == use.rule && sum.line == use.line; });
    if (known != sums.end()) {
      known->hits += use.hits;
    } else {
      sums.push_back(use);
    }
  }
}

void add_baseline_use(Report& sum, BaselineUse& use) {
  if (!sum.baseline) sum.baseline = {use.file, {}, use.fixed};
  // A finding is fixed only if no report has it.
  std::erase_if(sum.baseline->fixed, [&](const Finding& fixed) {
    return std::ranges::count(use.fixed, cause_key(fixed), cause_key) == 0;
  });
  move_findings(use.known, sum.baseline->known, sum.processes.size());
}

}  // namespace

Report merged(std::vector<Report> reports) {
  if (reports.size() == 1) return std::move(reports.front());
  Report sum;
  sum.num_callers = std::ranges::min_element(reports, {}, &Report::num_callers)->num_callers;
  bool audited = false;
  for (Report& report : reports) {
    audited = audited || report.verdict != Verdict::unaudited;
    const std::string whose =
        report.verdict != Verdict::unaudited || report.processes.empty()
            ? ""
            : fmt::format("in the run of process {}, ", report.processes.front().pid);
    for (const std::string& gap : report.gaps) sum.gaps.push_back(whose + gap);
    sum.lost_records = sum.lost_records || report.lost_records;
    sum.suppressed += report.suppressed;
    add_rule_uses(sum.suppressions, report.suppressions);
    if (report.baseline) add_baseline_use(sum, *report.baseline);
    move_findings(report.findings, sum.findings, sum.processes.size());
    std::ranges::move(report.processes, std::back_inserter(sum.processes));
  }
  sum.findings = joined(std::move(sum.findings), sum.num_callers);
  if (sum.baseline) sum.baseline->known = joined(std::move(sum.baseline->known), sum.num_callers);
  conclude(sum, audited);
  return sum;
}

Report without_baseline(Report report) {
  if (!report.baseline) return report;
  move_findings(report.baseline->known, report.findings, 0);
  report.baseline.reset();
  report.findings = joined(std::move(report.findings), report.num_callers);
  for (Finding& finding : report.findings) {
    finding.change.clear();
    finding.figures.erase("known");
    finding.figures.erase("baseline");
  }
  conclude(report, report.verdict != Verdict::unaudited);
  return report;
}

}  // namespace clleak
