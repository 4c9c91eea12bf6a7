#include "tools/cli/analysis/grouping.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "tools/cli/analysis/absorb.hpp"
#include "tools/cli/analysis/totals.hpp"

namespace clleak {
namespace {

std::map<std::string, std::uint64_t> counts_by_cause(const std::vector<Finding>& findings) {
  std::map<std::string, std::uint64_t> counts;
  for (const Finding& finding : findings) counts[finding.cause_key()] += finding.count;
  return counts;
}

// Tells each finding what was accepted at its site. Returns how many were suppressed whole.
std::uint64_t add_accepted_counts(Report& report) {
  auto suppressed = counts_by_cause(report.suppressed_findings);
  auto known = report.baseline ? counts_by_cause(report.baseline->known) : decltype(suppressed)();
  for (const auto& [disposition, findings] : report.lists()) {
    if (disposition == Disposition::suppressed) continue;
    for (Finding& finding : *findings) {
      const std::string cause = finding.cause_key();
      if (const auto rest = suppressed.extract(cause)) finding.suppressed = rest.mapped();
      if (disposition == Disposition::reported) finding.known = known[cause];
    }
  }
  return suppressed.size();
}

Verdict verdict_on(const Report& report, bool audited) {
  if (!report.findings.empty() && report.findings.front().severity != Severity::note)
    return Verdict::findings;
  if (!audited && !report.lost_records) return Verdict::unaudited;
  return report.gaps.empty() ? Verdict::clean : Verdict::incomplete;
}

}  // namespace

std::vector<Finding> findings_from(std::vector<Part> parts, int num_callers) {
  std::map<std::string, std::vector<Part>> by_cause;
  for (Part& part : parts) by_cause[part.cause_key()].push_back(std::move(part));

  // Findings are large, and a site's key takes time to make, so a map sorts them.
  using Rank =
      std::tuple<Severity, OpenEnum<Kind>, std::uint64_t, std::uint64_t, std::string, Object>;
  std::multimap<Rank, Finding> ranked;
  for (auto& [cause, own] : by_cause) {
    Finding sum = sum_of(std::move(own), num_callers);
    Rank rank(sum.severity, sum.kind, UINT64_MAX - sum.bytes, UINT64_MAX - sum.count,
              site_key(sum.stack), sum.object);
    ranked.emplace(std::move(rank), std::move(sum));
  }
  std::vector<Finding> findings;
  findings.reserve(ranked.size());
  for (auto& [rank, finding] : ranked) findings.push_back(std::move(finding));
  return findings;
}

Report grouped(Draft draft) {
  std::map<Disposition, std::vector<Part>> by_disposition;
  for (Part& part : draft.parts) {
    if (part.disposition != Disposition::reported) {
      part.change.reset();
      part.count_in_baseline = 0;
    }
    by_disposition[part.disposition].push_back(std::move(part));
  }
  Report report;
  std::swap<RunFacts>(report, draft);
  for (const auto& [disposition, findings] : report.lists())
    *findings = findings_from(std::move(by_disposition[disposition]), report.num_callers);
  report.suppressed = add_accepted_counts(report) + draft.suppressed_without_parts;
  for (const auto& [leak, growth] : growth_beyond_leaks(report))
    report.findings[leak].growth = {growth->object, growth->count, growth->bytes};
  report.verdict = verdict_on(report, draft.audited);
  return report;
}

Draft ungrouped(Report report) {
  Draft draft;
  draft.audited = !report.is_unaudited();
  draft.suppressed_without_parts =
      report.suppressed - std::min(report.suppressed, add_accepted_counts(report));
  for (const auto& [disposition, findings] : report.lists()) {
    for (Finding& finding : std::exchange(*findings, {})) {
      for (Part& part : finding.parts) {
        part.disposition = disposition;
        part.count_in_baseline = std::exchange(finding.count_in_baseline, 0);
        draft.parts.push_back(std::move(part));
      }
    }
  }
  std::swap<RunFacts>(draft, report);
  return draft;
}

}  // namespace clleak
