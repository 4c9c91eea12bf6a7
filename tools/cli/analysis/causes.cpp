#include "tools/cli/analysis/causes.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "tools/cli/analysis/totals.hpp"

namespace clleak {
namespace {

std::vector<Related> causes_in(const Evidence& evidence, const Stack& site, bool all) {
  std::vector<Related> causes;
  for (const Related* path : evidence.with_role(Role::path)) causes.push_back(*path);
  if (!causes.empty()) return causes;
  // The few commands that set things up before a backlog are no cause of it.
  for (const Related* path : evidence.with_role(Role::enqueued)) {
    if (all || causes.empty() || path->count >= causes.front().count / 10) causes.push_back(*path);
  }
  if (causes.empty()) causes.push_back({Role::path, evidence.count, "", site});
  causes.front().bytes = evidence.bytes;
  return causes;
}

// A finding that was saved before there were parts has all its paths in one. Only their counts and
// bytes can be told apart, so the figures that are sums are dropped.
Part with_only(Part part, const std::function<bool(const Related&)>& keep) {
  const auto erased = std::erase_if(
      part.related, [&](const Related& path) { return path.role == Role::path && !keep(path); });
  if (erased == 0) return part;
  part.count = part.bytes = 0;
  for (const Related* path : part.with_role(Role::path)) {
    part.count += path->count;
    part.bytes += path->bytes;
  }
  std::erase_if(part.figures,
                [](const auto& figure) { return how_to_combine(figure.first) == Combine::sum; });
  return part;
}

std::optional<Finding> half_of(Finding finding, const std::function<bool(const Related&)>& keep,
                               int num_callers) {
  for (Part& whole : std::exchange(finding.parts, {})) {
    Part part = with_only(std::move(whole), keep);
    if (!part.with_role(Role::path).empty()) finding.parts.push_back(std::move(part));
  }
  if (finding.parts.empty()) return {};
  add_up_parts(finding, num_callers);
  return finding;
}

}  // namespace

std::vector<Related> shown_causes(const Finding& finding, bool all) {
  return causes_in(finding, finding.stack, all);
}

std::vector<Related> whole_causes(const Finding& finding) {
  std::vector<Related> causes;
  for (const Part& part : finding.parts) {
    for (Related& path : causes_in(part, finding.stack, false)) causes.push_back(std::move(path));
  }
  return causes;
}

Halves split(Finding finding, const std::vector<Related>& causes,
             const std::function<bool(const Related&)>& take, int num_callers) {
  const auto taken = std::count_if(causes.begin(), causes.end(), take);
  if (taken == std::ssize(causes)) return {std::move(finding), {}};
  if (taken == 0 || finding.with_role(Role::path).empty()) return {{}, std::move(finding)};
  return {half_of(finding, take, num_callers), half_of(finding, std::not_fn(take), num_callers)};
}

std::vector<Finding> split_by_site(Finding finding, int num_callers) {
  std::map<std::string, std::vector<Part>> by_site;
  for (const Part& part : std::exchange(finding.parts, {})) {
    std::set<std::string> sites;
    for (const Related* path : part.with_role(Role::path)) sites.insert(site_key(path->stack));
    if (sites.empty()) by_site[""].push_back(part);  // it is about queues
    for (const std::string& site : sites) {
      by_site[site].push_back(
          with_only(part, [&](const Related& path) { return site_key(path.stack) == site; }));
    }
  }
  finding.related.clear();
  std::vector<Finding> findings;
  for (auto& [site, parts] : by_site) {
    Finding& own = findings.emplace_back(finding);
    own.parts = std::move(parts);
    if (!own.parts.front().related.empty()) own.stack = own.parts.front().related.front().stack;
    add_up_parts(own, num_callers);
    // These cannot be divided, and must count once.
    finding.suppressed = finding.known = finding.count_in_baseline = 0;
    finding.growth.reset();
  }
  return findings;
}

}  // namespace clleak
