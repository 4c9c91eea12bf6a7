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

void conclude(Report& report, bool audited) {
  put_worst_first(report.findings);
  put_worst_first(report.absorbed);
  if (report.baseline) put_worst_first(report.baseline->known);
  if (!report.findings.empty() && report.findings.front().severity != Severity::note) {
    report.verdict = Verdict::findings;
  } else if (!audited && !report.lost_records) {
    report.verdict = Verdict::unaudited;
  } else {
    report.verdict = report.gaps.empty() ? Verdict::clean : Verdict::incomplete;
  }
}

}  // namespace clleak
