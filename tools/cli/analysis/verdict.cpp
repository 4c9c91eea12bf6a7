#include "tools/cli/analysis/verdict.hpp"

#include <algorithm>
#include <tuple>

namespace clleak {
namespace {

void put_worst_first(std::vector<Finding>& findings) {
  std::stable_sort(findings.begin(), findings.end(), [](const Finding& one, const Finding& other) {
    const auto order = std::tie(one.severity, one.kind, other.bytes, other.count) <=>
                       std::tie(other.severity, other.kind, one.bytes, one.count);
    if (std::is_neq(order)) return std::is_lt(order);
    return std::pair(site_key(one.stack), one.object) <
           std::pair(site_key(other.stack), other.object);
  });
}

}  // namespace

void set_severity_of_leaks(Report& report) {
  if (!report.leaks) return;
  for (std::vector<Finding>* findings : {&report.findings, &report.suppressed_findings}) {
    for (Finding& finding : *findings) {
      if (finding.kind != Kind::leak) continue;
      const bool excused = report.leaks == Leaks::recurring && finding.trend == Trend::one_off;
      finding.severity = excused ? Severity::note : Severity::error;
    }
  }
}

void conclude(Report& report, bool audited) {
  for (std::vector<Finding>* findings : report.own_findings()) put_worst_first(*findings);
  if (!report.findings.empty() && report.findings.front().severity != Severity::note) {
    report.verdict = Verdict::findings;
  } else if (!audited && !report.lost_records) {
    report.verdict = Verdict::unaudited;
  } else {
    report.verdict = report.gaps.empty() ? Verdict::clean : Verdict::incomplete;
  }
}

}  // namespace clleak
