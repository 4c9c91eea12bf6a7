#include "tools/cli/analysis/baseline.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <initializer_list>
#include <map>
#include <set>
#include <span>

#include "tools/cli/analysis/causes.hpp"
#include "tools/cli/analysis/totals.hpp"

namespace clleak {
namespace {

// Each round of matching leaves out more of what a rebuild can change.
enum class Likeness { same_lines, same_source, same_functions };

// What matching has learned about one finding, of either report.
struct Outcome {
  std::set<std::string> matched_paths;
  bool grown = false;
  std::uint64_t count_in_baseline = 0;  // of the paths that have grown
};

struct Cause {
  const Finding* finding;
  Related path;
  bool matched = false;
};

struct Group {
  std::vector<Cause*> before;
  std::vector<Cause*> now;
};

using FindingLists = std::initializer_list<const std::vector<Finding>*>;

Stack without_marks(Stack stack) {
  for (Frame& frame : stack) frame.wrapper = false;
  return stack;
}

// Two runs need not find the same wrappers, so the paths are cut short as if there were none.
std::vector<Related> causes_to_compare(const Finding& finding, bool all, int num_callers) {
  const auto has_marks = [](const Part& part) {
    return std::ranges::any_of(part.related, has_wrapper, &Related::stack);
  };
  if (std::ranges::none_of(finding.parts, has_marks)) return shown_causes(finding, all);
  Finding plain = finding;
  for (Part& part : plain.parts) {
    for (Related& path : part.related) path.stack = without_marks(std::move(path.stack));
  }
  plain.stack = without_marks(finding.whole_stack());
  add_up_parts(plain, num_callers);
  return shown_causes(plain, all);
}

std::vector<Cause> all_causes(FindingLists lists, bool all, int num_callers) {
  std::vector<Cause> causes;
  for (const std::vector<Finding>* findings : lists) {
    for (const Finding& finding : *findings) {
      for (Related& path : causes_to_compare(finding, all, num_callers))
        causes.push_back({&finding, std::move(path)});
    }
  }
  return causes;
}

std::string key_of(const Cause& cause, Likeness likeness, std::size_t most_frames) {
  const Related& path = cause.path;
  const auto frames = std::span(path.stack).subspan(path_start(path.stack));
  std::string key = fmt::format("{}\n{}\n{}", cause.finding->kind.name(),
                                cause.finding->object.name(), path.call);
  if (likeness != Likeness::same_functions && !frames.empty())
    key += fmt::format("\n{}\n{}", frames.front().source, fmt::join(path.kernels, " "));
  for (const Frame& frame : frames.first(std::min(frames.size(), most_frames))) {
    // Generated code has names only in a run that wrote a perf map.
    if (frame.is_generated() && likeness == Likeness::same_functions) {
      key += '\n';
      continue;
    }
    // A module goes without its version, which an upgrade of the library changes.
    key += '\n' + (!frame.function.empty() ? frame.function
                                           : frame.module.substr(0, frame.module.find(".so")));
    if (likeness == Likeness::same_lines)
      key += fmt::format(":{}", frame.line > 0 ? frame.line : frame.offset);
  }
  return key;
}

std::uint64_t sum_of(const std::vector<Cause*>& causes, std::uint64_t Related::*figure) {
  std::uint64_t total = 0;
  for (const Cause* cause : causes) total += cause->path.*figure;
  return total;
}

bool has_grown(const Group& group) {
  const std::optional<Kind> kind = group.now.front()->finding->kind.known();
  const bool varies = kind && row_of(*kind).repeatability == Repeatability::varies;
  const auto passes = [&](std::uint64_t Related::*figure) {
    const std::uint64_t before = sum_of(group.before, figure);
    return before != 0 && sum_of(group.now, figure) > before + (varies ? before / 4 : 0);
  };
  return passes(&Related::count) || passes(&Related::bytes);
}

bool is_growth_without_callers(const Cause* cause) {
  const Stack& stack = cause->path.stack;
  return cause->finding->kind == Kind::growth && stack.size() == path_start(stack) + 1;
}

std::map<std::string, Group> unmatched_groups(std::vector<Cause>& before, std::vector<Cause>& now,
                                              Likeness likeness, std::size_t most_frames) {
  std::map<std::string, Group> groups;
  for (Cause& cause : before) {
    if (!cause.matched) groups[key_of(cause, likeness, most_frames)].before.push_back(&cause);
  }
  for (Cause& cause : now) {
    if (!cause.matched) groups[key_of(cause, likeness, most_frames)].now.push_back(&cause);
  }
  std::erase_if(groups, [](const auto& entry) {
    return entry.second.before.empty() || entry.second.now.empty();
  });
  return groups;
}

std::map<const Finding*, Outcome> compare(const Report& baseline, FindingLists findings,
                                          int num_callers) {
  std::vector<Cause> before =
      all_causes({&baseline.findings, &baseline.absorbed}, true, baseline.num_callers);
  std::vector<Cause> now = all_causes(findings, false, num_callers);
  std::map<const Finding*, Outcome> outcomes;
  const auto mark_matched = [&](const std::vector<Cause*>& causes) {
    for (Cause* cause : causes) {
      cause->matched = true;
      outcomes[cause->finding].matched_paths.insert(path_key(cause->path.stack));
    }
  };

  const auto most_frames = static_cast<std::size_t>(std::min(baseline.num_callers, num_callers));
  for (const Likeness likeness :
       {Likeness::same_lines, Likeness::same_source, Likeness::same_functions}) {
    for (const auto& [key, group] : unmatched_groups(before, now, likeness, most_frames)) {
      if (has_grown(group)) continue;
      mark_matched(group.before);
      mark_matched(group.now);
    }
  }
  // Older reports say at which line a leak absorbed growth, but not by which call path.
  for (auto& [key, group] : unmatched_groups(before, now, Likeness::same_functions, 1)) {
    std::erase_if(group.before, std::not_fn(is_growth_without_callers));
    if (group.before.empty() || has_grown(group)) continue;
    mark_matched(group.before);
    mark_matched(group.now);
  }
  // Whatever still has a partner has grown. In the baseline it is matched, since it is not fixed.
  for (const auto& [key, group] :
       unmatched_groups(before, now, Likeness::same_functions, most_frames)) {
    for (const Cause* cause : group.now) outcomes[cause->finding].grown = true;
    // The old count cannot be divided among several findings, so it goes to one, whatever their
    // order.
    const Cause* first = std::ranges::min(
        group.now, {}, [](const Cause* cause) { return cause->finding->cause_key(); });
    outcomes[first->finding].count_in_baseline += sum_of(group.before, &Related::count);
    mark_matched(group.before);
  }
  return outcomes;
}

std::function<bool(const Related&)> is_matched(const Outcome& outcome, int num_callers) {
  return [&outcome, num_callers](const Related& path) {
    return outcome.matched_paths.contains(
        path_key(shortened(without_marks(path.stack), static_cast<std::size_t>(num_callers))));
  };
}

}  // namespace

void take_known(std::vector<Finding>& findings, const Report& baseline, int num_callers,
                std::vector<Finding>& known) {
  std::map<const Finding*, Outcome> outcomes = compare(baseline, {&findings}, num_callers);
  std::vector<Finding> changed;
  for (Finding& finding : findings) {
    const Outcome& outcome = outcomes[&finding];
    const std::vector<Related> causes = causes_to_compare(finding, false, num_callers);
    Halves halves =
        split(std::move(finding), causes, is_matched(outcome, num_callers), num_callers);
    if (halves.rest) {
      halves.rest->change = outcome.grown ? Change::grown : Change::added;
      halves.rest->count_in_baseline = outcome.count_in_baseline;
      if (halves.taken) {
        halves.rest->known = halves.taken->count;
        halves.taken->suppressed = 0;  // or it would count twice when the halves are joined again
      }
      changed.push_back(std::move(*halves.rest));
    }
    if (halves.taken) known.push_back(std::move(*halves.taken));
  }
  findings = std::move(changed);
}

std::vector<Finding> fixed_since(const Report& baseline, const Report& report) {
  std::map<const Finding*, Outcome> outcomes = compare(
      baseline, {&report.findings, &report.baseline->known, &report.absorbed}, report.num_callers);
  std::vector<Finding> fixed;
  for (const Finding& old : baseline.findings) {
    Halves halves =
        split(old, causes_to_compare(old, true, baseline.num_callers),
              std::not_fn(is_matched(outcomes[&old], baseline.num_callers)), baseline.num_callers);
    if (halves.taken) fixed.push_back(std::move(*halves.taken));
  }
  return fixed;
}

}  // namespace clleak
