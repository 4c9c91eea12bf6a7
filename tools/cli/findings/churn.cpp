// churn: the same large allocation made and released again and again.
#include <fmt/format.h>

#include <bit>

#include "tools/cli/analysis/totals.hpp"
#include "tools/cli/evidence/creation_sites.hpp"
#include "tools/cli/findings/kinds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak::kinds::churn {
namespace {

constexpr std::uint64_t least_releases = 100;
constexpr std::uint64_t least_turnover = 10;  // releases for each that was live at once
constexpr std::uint64_t least_size = 4 << 10;
constexpr std::uint64_t least_total = 32 << 20;
constexpr int most_sizes = 16;

bool turns_over(const ledger::StackRecord& stack) {
  return stack.released.count > 0 && stack.released.count / least_turnover >= stack.peak.count &&
         stack.released.bytes_each() >= least_size && std::popcount(stack.sizes) <= most_sizes;
}

}  // namespace

std::vector<Finding> find(const Audit& audit) {
  // Most runs stop here, before any symbol has been read.
  std::uint64_t total = 0;
  for (const Snapshot& snapshot : audit.snapshots) {
    for (const RawStack& stack : snapshot.stacks)
      total += turns_over(stack.counts) ? stack.counts.released.bytes : 0;
  }
  if (total < least_total) return {};

  const auto select = [](const Creator& creator) { return turns_over(*creator.counts); };
  std::vector<Finding> findings;
  const auto add_if_enough = [&](const Audit& view, const CreationSite& site) {
    std::vector<Part> parts;
    for (const Creator& creator : site) {
      parts.emplace_back(part_of(view, creator, creator.counts->released)).figures[Figure::peak] =
          creator.counts->peak.count;
    }
    Finding finding =
        finding_of(view, Kind::churn, Severity::note, site.front().type, std::move(parts));
    const bool is_enough = finding.count >= least_releases && finding.bytes >= least_total;
    if (is_enough) findings.push_back(std::move(finding));
    return is_enough;
  };
  const Audit by_caller = past_wrappers_of_creators(
      audit, [&](const Creator& creator) { return faulty_if(select(creator)); });
  for (CreationSite& site : creation_sites(audit, select)) {
    take_callers(by_caller, site, select,
                 [&](const CreationSite& caller) { return add_if_enough(by_caller, caller); });
    if (!site.empty()) add_if_enough(audit, site);
  }
  // Two wrappers may have the same caller.
  return joined(std::move(findings), audit.options.num_callers);
}

Explanation explain(const Finding& finding) {
  return {
      fmt::format("{} made and released, where {} could be reused", amount_of(finding),
                  finding.has(Figure::peak) ? with_commas(finding.figure(Figure::peak)) : "a few"),
      {{"size", byte_size(ledger::Amount{finding.count, finding.bytes}.bytes_each()) +
                    " each, on average"}},
      "Hoist them out of the loop, or keep a pool: some drivers are slow to give memory back."};
}

}  // namespace clleak::kinds::churn
