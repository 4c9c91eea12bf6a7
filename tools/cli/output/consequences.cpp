#include "tools/cli/output/consequences.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <iterator>

#include "tools/cli/findings/failure_phrases.hpp"
#include "tools/cli/findings/folds.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak {
namespace {

bool is_out_of_memory(const Finding& finding) { return finding.kind == Kind::out_of_memory; }

bool was_left_by(const Finding& finding, const Members& failures) {
  const auto is_among_them = [&](const Related* failed) {
    return std::ranges::any_of(failures, [&](const Finding* failure) {
      return is_out_of_memory(*failure) && site_key(failure->stack) == site_key(failed->stack);
    });
  };
  return finding.is_left_by_failure() && !finding.growth &&
         std::ranges::all_of(finding.with_role(Role::failed), is_among_them);
}

// Moves the entries that `select` takes into `cause`, and returns their findings.
Members take_into(Entry& cause, std::vector<Entry>& entries,
                  const std::function<bool(const Finding&)>& select) {
  Members taken;
  std::erase_if(entries, [&](const Entry& entry) {
    if (select(entry.first())) taken.push_back(&entry.first());
    return !taken.empty() && taken.back() == &entry.first();
  });
  cause.findings.insert(cause.findings.end(), taken.begin(), taken.end());
  cause.has_consequences = cause.findings.size() > 1;
  return taken;
}

// Later failures, and what the error path left behind, are consequences of running out of memory.
void take_consequences_of_failure(Entry& cause, std::vector<Entry>& entries) {
  const std::vector<std::size_t> processes = cause.first().processes;
  const Members later = take_into(cause, entries, [&](const Finding& finding) {
    return is_out_of_memory(finding) && !finding.error().empty() &&
           finding.figure(Figure::survived) == 0 &&
           std::ranges::includes(processes, finding.processes);
  });
  std::vector<Detail>& details = cause.words.details;
  if (!later.empty()) {
    details.push_back(
        {Label::effect,
         "Afterwards, " + failure_and_place(*later.front()->with_role(Role::path).front()) +
             (later.size() > 1 ? ", and " + counted(later.size() - 1, "more site") + " failed too."
                               : ".")});
  }
  const Members failures = cause.findings;
  const Members left = take_into(
      cause, entries, [&](const Finding& finding) { return was_left_by(finding, failures); });
  if (left.empty()) return;
  details.push_back(
      {Label::effect, fmt::format("The error path did not release {} ({}: {}).", amounts_in(left),
                                  left.front()->kind.name(),
                                  counted(left.size(), name_of(left.front()->severity)))});
}

// Its own title would say that the program never waited, though it hangs in a wait.
std::string as_effect_of_hang(const Finding& finding) {
  if (finding.kind == Kind::stalled) {
    return fmt::format("The user event holds up {} (stalled).",
                       counted(finding.figure(Figure::commands), "command"));
  }
  return fmt::format("The process ended with {} not known to have finished (unfinished-at-exit).",
                     counted(finding.count, "command"));
}

// A process that hangs has commands that are held up, and that it never gets to wait for.
void take_consequences_of_hang(Entry& cause, std::vector<Entry>& entries) {
  const Finding& hang = cause.first();
  const std::vector<const Related*> events = hang.with_role(Role::created);
  const auto is_about_its_event = [&](const Finding& stall) {
    return std::ranges::any_of(events, [&](const Related* event) {
      return path_key(event->stack) == path_key(stall.stack);
    });
  };
  const Members taken = take_into(cause, entries, [&](const Finding& finding) {
    const bool follows = finding.kind == Kind::unfinished_at_exit ||
                         (finding.kind == Kind::stalled && finding.severity == Severity::note &&
                          is_about_its_event(finding));
    return follows && finding.change == hang.change &&
           std::ranges::includes(hang.processes, finding.processes);
  });
  for (const Finding* finding : taken)
    cause.words.details.push_back({Label::effect, as_effect_of_hang(*finding)});
}

// Its entry has the unwaited commands, the call at exit and the failed build's log already.
void take_what_crash_shows(Entry& cause, std::vector<Entry>& entries) {
  const Finding& crash = cause.first();
  const auto is_on_path = [&](const Finding& finding, Role role) {
    const std::vector<const Related*> paths = crash.with_role(role);
    return finding.count == crash.count && std::ranges::any_of(paths, [&](const Related* path) {
             return path_key(path->stack) == path_key(finding.stack) &&
                    std::ranges::count(finding.calls, path->call) != 0;
           });
  };
  take_into(cause, entries, [&](const Finding& finding) {
    const bool is_shown = finding.kind == Kind::unfinished_at_exit ||
                          (finding.kind == Kind::late_call && is_on_path(finding, Role::path)) ||
                          (finding.kind == Kind::failed_call && !finding.log.empty() &&
                           is_on_path(finding, Role::failed));
    return is_shown && finding.change == crash.change && finding.severity >= crash.severity &&
           std::ranges::includes(crash.processes, finding.processes);
  });
}

}  // namespace

std::vector<Entry> take_causes(std::vector<Entry>& entries) {
  const auto rest = std::stable_partition(entries.begin(), entries.end(), [](const Entry& entry) {
    const Finding& finding = entry.first();
    if (is_out_of_memory(finding)) return finding.has(Figure::leads);
    return finding.kind == Kind::crash || finding.kind == Kind::blocked ||
           finding.has(Figure::explains_death);
  });
  std::vector<Entry> causes(std::make_move_iterator(entries.begin()),
                            std::make_move_iterator(rest));
  entries.erase(entries.begin(), rest);
  for (Entry& cause : causes) {
    const Finding& finding = cause.first();
    if (is_out_of_memory(finding)) take_consequences_of_failure(cause, entries);
    if (finding.kind == Kind::blocked && finding.reason) take_consequences_of_hang(cause, entries);
    if (finding.kind == Kind::crash) take_what_crash_shows(cause, entries);
  }
  return causes;
}

bool add_to_its_growth(const Finding& finding, std::vector<Entry>& entries) {
  if (finding.kind != Kind::live_at_death) return false;
  for (Entry& entry : entries) {
    const Finding& growth = entry.first();
    if (growth.kind == Kind::live_at_death) break;  // all growth comes before
    if (growth.kind != Kind::growth || growth.object != finding.object ||
        growth.change != finding.change || site_key(growth.stack) != site_key(finding.stack))
      continue;
    entry.findings.push_back(&finding);
    entry.words.details.push_back({Label::effect, "The process died with " + amount_of(finding) +
                                                      " still referenced (live-at-death)."});
    return true;
  }
  return false;
}

}  // namespace clleak
