#include "tools/cli/output/entries.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "tools/cli/findings/explanation.hpp"
#include "tools/cli/findings/folds.hpp"
#include "tools/cli/output/consequences.hpp"

namespace clleak {
namespace {

Fold fold_of(const Entry& single) {
  const Finding& finding = single.first();
  const auto fold = traits_of(finding.kind).fold;
  const bool has_site = !finding.stack.empty() && !finding.stack_to_change().empty();
  return fold != nullptr && has_site ? fold(finding, single.words) : Fold();
}

// Of findings that are folded together, the first has their entry, and the rest an empty one.
std::map<const Finding*, Entry> folds_among(const std::vector<Entry>& singles) {
  using Key = std::tuple<std::string, OpenEnum<Kind>, Severity, std::optional<OpenEnum<Change>>,
                         std::vector<std::size_t>>;
  std::map<Key, std::pair<Fold, Members>> groups;
  for (const Entry& single : singles) {
    const Finding& finding = single.first();
    const Fold fold = fold_of(single);
    if (fold.explain == nullptr) continue;
    auto& group =
        groups[{fold.key, finding.kind, finding.severity, finding.change, finding.processes}];
    group.first = fold;
    group.second.push_back(&finding);
  }
  std::map<const Finding*, Entry> folds;
  for (const auto& [key, group] : groups) {
    const auto& [fold, members] = group;
    const std::optional<Explanation> words =
        members.size() > 1 ? fold.explain(members) : std::nullopt;
    if (!words) continue;
    for (const Finding* member : members) folds[member] = {};
    folds[members.front()] = {members, *words, true};
  }
  return folds;
}

// After a crash, the live objects say least about it.
void put_live_objects_last(const Report& report, std::vector<Entry>& entries) {
  if (std::ranges::count(report.findings, Kind::crash, &Finding::kind) == 0 &&
      std::ranges::count(report.absorbed, Kind::crash, &Finding::kind) == 0)
    return;
  std::stable_partition(entries.begin(), entries.end(), [](const Entry& entry) {
    return entry.first().kind != Kind::live_at_death;
  });
}

}  // namespace

std::vector<Entry> single_entries(const Report& report) {
  std::vector<Entry> entries;
  entries.reserve(report.findings.size());
  for (const Finding& finding : report.findings) entries.push_back({{&finding}, explain(finding)});
  std::ranges::stable_sort(entries, {}, [](const Entry& entry) {
    return std::pair(lead_rank(entry.first()), !entry.first().has(Figure::leads));
  });
  put_live_objects_last(report, entries);
  return entries;
}

std::map<std::size_t, ObjectTotal> shares_by_process(const Entry& entry) {
  std::map<std::size_t, ObjectTotal> shares;
  for (const Finding* finding : entry.summed()) {
    const Combine rule = row_of(finding->kind).totals;
    for (const Part& part : finding->parts) {
      if (part.processes.size() != 1) return {};
      ObjectTotal& share = shares[part.processes.front()];
      share = {part.object, combined(rule, share.count, part.count),
               combined(rule, share.bytes, part.bytes)};
    }
  }
  return shares;
}

std::vector<Entry> folded_entries(const Report& report) {
  std::vector<Entry> singles = single_entries(report);
  std::vector<Entry> causes = take_causes(singles);
  std::map<const Finding*, Entry> folds = folds_among(singles);
  std::vector<Entry> entries;
  for (Entry& single : singles) {
    if (auto fold = folds.extract(&single.first())) {
      if (fold.mapped().is_list) entries.push_back(std::move(fold.mapped()));
    } else if (!add_to_its_growth(single.first(), entries)) {
      entries.push_back(std::move(single));
    }
  }
  std::ranges::stable_sort(entries, {}, [](const Entry& entry) {
    const Finding& first = entry.first();
    return std::tuple(lead_rank(first), first.severity, first.kind, is_one_off(first));
  });
  put_live_objects_last(report, entries);
  entries.insert(entries.begin(), causes.begin(), causes.end());
  return entries;
}

}  // namespace clleak
