#include "tools/cli/analysis/causes.hpp"

#include <algorithm>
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

}  // namespace clleak
