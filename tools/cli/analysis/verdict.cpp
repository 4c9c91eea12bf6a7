#include "tools/cli/analysis/verdict.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace clleak {
namespace {

// Findings are large, and a site's key takes time to make, so it is their ranks that are sorted.
void put_worst_first(std::vector<Finding>& findings) {
  using Rank = std::tuple<Severity, OpenEnum<Kind>, std::uint64_t, std::uint64_t, std::string,
                          Object, std::size_t>;
  std::vector<Rank> ranks;
  ranks.reserve(findings.size());
  for (const Finding& finding : findings) {
    ranks.emplace_back(finding.severity, finding.kind, UINT64_MAX - finding.bytes,
                       UINT64_MAX - finding.count, site_key(finding.stack), finding.object,
                       ranks.size());
  }
  std::ranges::sort(ranks);
  std::vector<Finding> sorted;
  sorted.reserve(findings.size());
  for (const Rank& rank : ranks) sorted.push_back(std::move(findings[std::get<6>(rank)]));
  findings = std::move(sorted);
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
