// churn: the same large allocation made and released again and again.
#include <fmt/core.h>

#include <bit>

#include "tools/cli/findings/creation_sites.hpp"
#include "tools/cli/report/wording.hpp"

namespace clleak {
namespace {

constexpr std::uint64_t least_releases = 100;
constexpr std::uint64_t least_turnover = 10;  // releases for each that was live at once
constexpr std::uint64_t least_size = 4 << 10;
constexpr std::uint64_t least_total = 32 << 20;
constexpr int most_sizes = 16;

bool turns_over(const ledger::StackRecord& stack) {
  return stack.released.count > 0 && stack.released.count / least_turnover >= stack.peak.count &&
         stack.released.bytes / stack.released.count >= least_size &&
         std::popcount(stack.sizes) <= most_sizes;
}

}  // namespace

std::vector<Finding> find_churn(const Audit& audit) {
  std::uint64_t total = 0;
  for (const Snapshot& snapshot : audit.snapshots) {
    for (const RawStack& stack : snapshot.stacks)
      total += turns_over(stack.counts) ? stack.counts.released.bytes : 0;
  }
  if (total < least_total) return {};

  std::vector<Finding> findings;
  const auto select = [](const Creator& creator) { return turns_over(*creator.counts); };
  for (const CreationSite& site : creation_sites(audit, select)) {
    Finding finding = describe_site(audit, site, &ledger::StackRecord::released);
    if (finding.count < least_releases || finding.bytes < least_total) continue;
    std::uint64_t& peak = finding.figures["peak"];
    for (const Creator& creator : site) peak += creator.counts->peak.count;
    finding.kind = "churn";
    finding.severity = Severity::note;
    finding.summary =
        fmt::format("{} made and released, where {} could be reused",
                    amount(finding.count, finding.object, finding.bytes), with_commas(peak));
    finding.details.push_back(
        {"size", byte_size(finding.bytes / finding.count) + " each, on average"});
    finding.advice =
        "Hoist them out of the loop, or keep a pool: some drivers are slow to give memory back.";
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace clleak
