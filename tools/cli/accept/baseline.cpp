#include "tools/cli/accept/baseline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "tools/cli/accept/causes.hpp"
#include "tools/cli/report/kinds.hpp"

namespace clleak {
namespace {

// Each round leaves out more of what a rebuild can change.
enum class Likeness { same_lines, same_source, same_functions };

struct Cause {
  const Finding* finding;
  std::size_t place;  // of the finding
  Related path;
  bool matched = false;
};

struct Group {
  std::vector<Cause*> before;
  std::vector<Cause*> now;
};

std::vector<Cause> all_causes(const Report& report, bool all) {
  std::vector<Cause> causes;
  for (std::size_t place = 0; place < report.findings.size(); ++place) {
    for (Related& path : causes_of(report.findings[place], all))
      causes.push_back({&report.findings[place], place, std::move(path)});
  }
  return causes;
}

std::string key_of(const Cause& cause, Likeness likeness, std::size_t most_frames) {
  const Related& path = cause.path;
  const auto frames = std::span(path.stack).subspan(site_index(path.stack));
  std::string key =
      fmt::format("{}\n{}\n{}", cause.finding->kind, cause.finding->object, path.call);
  if (likeness != Likeness::same_functions && !frames.empty())
    key += fmt::format("\n{}\n{}", frames.front().source, fmt::join(path.kernels, " "));
  for (const Frame& frame : frames.first(std::min(frames.size(), most_frames))) {
    // Without its version, which an upgrade of the library changes.
    key += '\n' + (!frame.function.empty() ? frame.function
                                           : frame.module.substr(0, frame.module.find(".so")));
    if (likeness == Likeness::same_lines)
      key += fmt::format(":{}", frame.line > 0 ? frame.line : frame.offset);
  }
  return key;
}

std::uint64_t sum(const std::vector<Cause*>& causes, std::uint64_t Related::*figure) {
  std::uint64_t total = 0;
  for (const Cause* cause : causes) total += cause->path.*figure;
  return total;
}

bool has_grown(const Group& group) {
  const std::size_t kind = place_of_kind(group.now.front()->finding->kind);
  const bool varies = kind < finding_kinds.size() && finding_kinds.at(kind).varies;
  const auto passes = [&](std::uint64_t Related::*figure) {
    const std::uint64_t before = sum(group.before, figure);
    return before != 0 && sum(group.now, figure) > before + (varies ? before / 4 : 0);
  };
  return passes(&Related::count) || passes(&Related::bytes);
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

void mark_matched(const std::vector<Cause*>& causes) {
  for (Cause* cause : causes) cause->matched = true;
}

}  // namespace

Comparison compare(const Report& baseline, const Report& report) {
  std::vector<Cause> before = all_causes(baseline, true);
  std::vector<Cause> now = all_causes(report, false);
  const auto most_frames =
      static_cast<std::size_t>(std::min(baseline.num_callers, report.num_callers));
  for (const Likeness likeness :
       {Likeness::same_lines, Likeness::same_source, Likeness::same_functions}) {
    for (const auto& [key, group] : unmatched_groups(before, now, likeness, most_frames)) {
      if (has_grown(group)) continue;
      mark_matched(group.before);
      mark_matched(group.now);
    }
  }

  Comparison result{std::vector<Comparison::Match>(report.findings.size()),
                    std::vector<std::vector<bool>>(baseline.findings.size())};
  for (const auto& [key, group] :
       unmatched_groups(before, now, Likeness::same_functions, most_frames)) {
    for (const Cause* cause : group.now) result.matches[cause->place].grown = true;
    result.matches[group.now.front()->place].old_count += sum(group.before, &Related::count);
    mark_matched(group.before);
  }
  for (const Cause& cause : now) result.matches[cause.place].known.push_back(cause.matched);
  for (const Cause& cause : before) result.gone[cause.place].push_back(!cause.matched);
  return result;
}

}  // namespace clleak
