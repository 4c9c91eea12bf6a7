#include "tools/cli/analysis/baseline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "common/text/module_names.hpp"

namespace clleak {
namespace {

// Each round of matching leaves out more of what a rebuild can change. In the last, two paths match
// if they have the same kind, type of object, OpenCL call and functions. Lines and source text thus
// only settle which of several such paths is the new one.
enum class Likeness { same_lines, same_source, same_functions };

struct Cause {
  Part* part;
  const Related* path;
  bool is_matched = false;

  [[nodiscard]] std::span<const Frame> frames() const {
    return std::span(path->stack).subspan(path_start(path->stack));
  }
};
using Causes = std::vector<Cause*>;

// The causes of each report that have one key.
struct Group {
  Causes before;
  Causes now;
};

std::string key_of(const Cause& cause, Likeness likeness, std::size_t most_frames) {
  // It has a call only in a run with --heap, and either run may be the other's baseline.
  if (cause.part->kind == Kind::driver_growth) return cause.part->kind.name();
  const std::span<const Frame> frames = cause.frames();
  std::string key = fmt::format("{}\n{}\n{}", cause.part->kind.name(), cause.part->object.name(),
                                cause.path->call);
  if (likeness != Likeness::same_functions && !frames.empty()) key += '\n' + frames.front().source;
  for (const Frame& frame : frames.first(std::min(frames.size(), most_frames))) {
    // Generated code has names only in a run that wrote a perf map.
    if (frame.is_generated() && likeness == Likeness::same_functions) {
      key += '\n';
      continue;
    }
    // An upgrade of a library changes its version, and the baseline may be from another system.
    key += '\n';
    key += !frame.function.empty() ? frame.function : stem_of_module(frame.module);
    if (likeness == Likeness::same_lines)
      key += fmt::format(":{}", frame.line > 0 ? frame.line : frame.offset);
  }
  return key;
}

// Of the causes that are at least that severe.
ledger::Amount size_of(const Causes& causes, Severity severity) {
  ledger::Amount size{};
  std::set<const Part*> counted;  // a part about queues has several causes, and one figure of bytes
  for (const Cause* cause : causes) {
    const Part& part = *cause->part;
    if (part.severity > severity) continue;
    size.count += cause->path->count;
    if (counted.insert(&part).second)
      size.bytes = combined(row_of(part.kind).totals, size.bytes, part.bytes);
  }
  return size;
}

// Those of the run's causes that the baseline has room for. An error there makes room for a
// warning, but not the other way round.
Causes known_in(const Group& group) {
  const KindRow& kind = row_of(group.now.front()->part->kind);
  const bool has_any_bytes = std::ranges::any_of(
      group.before, [](const Cause* cause) { return cause->part->has(Figure::bytes_are_unknown); });
  const Severity worst_before = std::ranges::min(group.before, {}, [](const Cause* cause) {
                                  return cause->part->severity;
                                })->part->severity;

  Causes known;
  for (const Severity severity : {Severity::error, Severity::warning, Severity::note}) {
    Causes more = known;
    std::ranges::copy_if(group.now, std::back_inserter(more),
                         [&](const Cause* cause) { return cause->part->severity == severity; });
    const ledger::Amount now = size_of(more, severity);
    const ledger::Amount before = size_of(group.before, severity);
    if (severity >= worst_before && kind.is_within(now.count, before.count) &&
        (has_any_bytes || kind.is_within(now.bytes, before.bytes)))
      known = std::move(more);
  }
  return known;
}

void mark_matched(const Causes& causes) {
  for (Cause* cause : causes) cause->is_matched = true;
}

class Comparison {
 public:
  Comparison(const std::vector<Part*>& parts, std::vector<Part>& baseline, int most_frames) {
    for (Part& part : baseline) {
      for (const Related* path : part.causes(true)) before.push_back({&part, path});
    }
    for (Part* part : parts) {
      for (const Related* path : part->causes()) now.push_back({part, path});
    }

    const auto frames = static_cast<std::size_t>(most_frames);
    match_whole(unmatched_groups(Likeness::same_lines, frames));
    match_whole(unmatched_groups(Likeness::same_source, frames));
    for (Group& group : unmatched_groups(Likeness::same_functions, frames)) {
      mark_matched(known_in(group));
      mark_matched(group.before);  // it has a partner, so it is not fixed
      std::erase_if(group.now, [](const Cause* cause) { return cause->is_matched; });
      if (!group.now.empty()) grown.push_back(std::move(group));
    }

    // Growth whose stack ends at its line stands for every caller of that line.
    std::vector<Group> by_line = unmatched_groups(Likeness::same_functions, 1);
    for (Group& group : by_line) {
      std::erase_if(group.before, [](const Cause* cause) {
        return cause->part->kind != Kind::growth || cause->frames().size() != 1;
      });
    }
    match_whole(by_line);
  }

  std::vector<Cause> before;
  std::vector<Cause> now;
  std::vector<Group> grown;

 private:
  static void match_whole(const std::vector<Group>& groups) {
    for (const Group& group : groups) {
      if (group.before.empty() || known_in(group).size() != group.now.size()) continue;
      mark_matched(group.before);
      mark_matched(group.now);
    }
  }

  // Until the last round, a key also has the kernels that the whole path launches. How the commands
  // are shared among them does not matter.
  static void add_to_groups(std::vector<Cause>& causes, Causes Group::*side, Likeness likeness,
                            std::size_t most_frames, std::map<std::string, Group>& groups) {
    std::map<std::string, std::set<std::string>> kernels;
    for (const Cause& cause : causes) {
      if (likeness == Likeness::same_functions) break;
      kernels[key_of(cause, Likeness::same_lines, most_frames)].insert(cause.path->kernels.begin(),
                                                                       cause.path->kernels.end());
    }
    for (Cause& cause : causes) {
      if (cause.is_matched) continue;
      std::string key = key_of(cause, likeness, most_frames);
      for (const std::string& kernel : kernels[key_of(cause, Likeness::same_lines, most_frames)])
        key += '\n' + kernel;
      (groups[key].*side).push_back(&cause);
    }
  }

  // Only those that both reports have.
  std::vector<Group> unmatched_groups(Likeness likeness, std::size_t most_frames) {
    std::map<std::string, Group> by_key;
    add_to_groups(before, &Group::before, likeness, most_frames, by_key);
    add_to_groups(now, &Group::now, likeness, most_frames, by_key);
    std::vector<Group> groups;
    for (auto& [key, group] : by_key) {
      if (!group.before.empty() && !group.now.empty()) groups.push_back(std::move(group));
    }
    return groups;
  }
};

}  // namespace

void mark_known(const std::vector<Part*>& parts, std::vector<Part> baseline, int most_frames) {
  const Comparison comparison(parts, baseline, most_frames);
  for (Part* part : parts) part->disposition = Disposition::known;
  for (const Cause& cause : comparison.now) {
    if (cause.is_matched) continue;
    cause.part->disposition = Disposition::reported;
    cause.part->change = Change::added;
  }
  for (const Group& group : comparison.grown) {
    for (const Cause* cause : group.now) cause->part->change = Change::grown;
    // The old count cannot be divided among several findings, so it goes to one, in any order.
    std::ranges::min(group.now, {}, [](const Cause* cause) {
      return cause->part->cause_key();
    })->part->count_in_baseline += size_of(group.before, Severity::note).count;
  }
}

std::vector<Part> fixed_parts(const std::vector<Part*>& parts, std::vector<Part> baseline,
                              int most_frames) {
  std::set<const Part*> still_there;
  const Comparison comparison(parts, baseline, most_frames);
  for (const Cause& cause : comparison.before) {
    if (cause.is_matched) still_there.insert(cause.part);
  }
  std::vector<Part> fixed;
  for (Part& part : baseline) {
    if (part.disposition == Disposition::absorbed || still_there.contains(&part)) continue;
    part.change.reset();
    part.count_in_baseline = 0;
    fixed.push_back(std::move(part));
  }
  return fixed;
}

}  // namespace clleak
