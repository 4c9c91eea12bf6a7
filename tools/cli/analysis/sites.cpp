#include "tools/cli/analysis/sites.hpp"

#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <utility>

#include "tools/cli/analysis/causes.hpp"
#include "tools/cli/analysis/totals.hpp"
#include "tools/cli/analysis/verdict.hpp"
#include "tools/cli/analysis/wrappers.hpp"
#include "tools/cli/symbols/call_paths.hpp"

namespace clleak {
namespace {

using NewStack = std::function<Stack(const Finding&, const Related&)>;

bool change_stacks(Finding& finding, const NewStack& new_stack) {
  bool changed = false;
  for (Part& part : finding.parts) {
    for (Related& path : part.related) {
      const Stack old = std::exchange(path.stack, new_stack(finding, path));
      changed = changed || path.stack != old;
    }
  }
  return changed;
}

bool regroup(Report& report, const NewStack& new_stack) {
  bool any_changed = false;
  for (std::vector<Finding>* findings : report.own_findings()) {
    bool changed = false;
    for (Finding& finding : std::exchange(*findings, {})) {
      if (change_stacks(finding, new_stack)) {
        std::ranges::move(split_by_site(std::move(finding), report.num_callers),
                          std::back_inserter(*findings));
        changed = any_changed = true;
      } else {
        findings->push_back(std::move(finding));
      }
    }
    if (changed) *findings = joined(std::move(*findings), report.num_callers);
  }
  if (!any_changed) return false;
  set_severity_of_leaks(report);
  conclude(report, report.verdict != Verdict::unaudited);
  return true;
}

void add_stacks_of(Process& process, std::vector<Stack*>& stacks) {
  const auto add_each = [&](auto& entries) {
    for (auto& entry : entries) stacks.push_back(&entry.stack);
  };
  if (process.peak) add_each(process.peak->paths);
  if (process.state) {
    add_each(process.state->sites);
    add_each(process.state->paths);
    if (process.state->changes) add_each(*process.state->changes);
  }
  if (!process.history) return;
  add_each(process.history->paths);
  for (History::Queue& queue : process.history->queues) stacks.push_back(&queue.created);
}

// Those that belong to no path of a finding.
std::vector<Stack*> other_stacks(Report& report) {
  std::vector<Stack*> stacks;
  for (Process& process : report.processes) add_stacks_of(process, stacks);
  if (report.baseline) {
    for (Finding& fixed : report.baseline->fixed) stacks.push_back(&fixed.stack);
  }
  return stacks;
}

}  // namespace

bool refine_stacks(Report& report, const Options& options) {
  if (options.debug_dirs.empty() && options.wrappers.empty()) return false;
  CallPaths paths(options.debug_dirs);
  const Wrappers wrappers(options.wrappers);
  const auto refined = [&](const Stack& stack, const std::string& call) {
    return wrappers.marked(call, paths.with_lines(stack, call));
  };
  bool changed = regroup(
      report, [&](const Finding&, const Related& path) { return refined(path.stack, path.call); });
  for (Stack* stack : other_stacks(report)) {
    const Stack old = std::exchange(*stack, refined(*stack, ""));
    changed = changed || *stack != old;
  }
  return changed;
}

void share_wrappers(Report& merged) {
  std::map<OpenEnum<Kind>, Wrappers> by_kind;
  for (const std::vector<Finding>* findings : merged.own_findings()) {
    for (const Finding& finding : *findings) {
      for (const Related& path : whole_causes(finding)) {
        if (has_wrapper(path.stack)) by_kind[finding.kind].add_marked(path.call, path.stack);
      }
    }
  }
  if (by_kind.empty()) return;
  regroup(merged, [&](const Finding& finding, const Related& path) {
    return by_kind[finding.kind].marked(path.call, path.stack);
  });
}

}  // namespace clleak
