#include "tools/cli/output/entries.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <tuple>

#include "tools/cli/analysis/trend.hpp"
#include "tools/cli/findings/failure_phrases.hpp"
#include "tools/cli/findings/phrases.hpp"
#include "tools/cli/output/explanation.hpp"

namespace clleak {
namespace {

enum class Fold {
  none,
  set_up,           // one-off leaks from the same calls of one function
  set_up_at_death,  // all that a dead process had made only once
  error_path,       // leaks that one failed call has left
  same_fix,         // recurring leaks in a module that has no lines to tell them apart
  notes,
};

using Members = std::vector<const Finding*>;

bool is_one_off(const Finding& finding) {
  if (finding.kind == Kind::leak) return finding.trend == Trend::one_off;
  if (finding.kind != Kind::live_at_death) return false;
  const std::optional<LeakTrend> trend = trend_of(finding.parts);
  return trend ? trend->trend == Trend::one_off : finding.count == 1;
}

// The same for lines of one function that ran in the same calls of it.
std::string invocations_of(const Finding& finding) {
  std::set<std::string> keys;
  for (const Related* path : finding.paths_to_change()) {
    const std::size_t site = site_index(path->stack);
    if (site == path->stack.size()) continue;
    keys.insert(path->stack[site].module + '\0' + path->stack[site].function + '\0' +
                key_from(path->stack, site + 1));
  }
  return fmt::format("{}", fmt::join(keys, "\n"));
}

std::string cause_of_note(const Finding& finding) {
  // A NULL is best caught in the function that makes the call, whoever passed it.
  const bool is_null = finding.kind == Kind::null_handle;
  const Frame& frame =
      finding.stack[is_null ? path_start(finding.stack) : site_index(finding.stack)];
  if (finding.kind == Kind::late_call) return frame.module;
  return fmt::format("{}\n{}\n{}\n{}", frame.module, frame.file, frame.function,
                     is_null ? "" : finding.object.name());
}

// To release each object once would not do, or the retain may be a binding's own.
bool has_a_fix_of_its_own(const Finding& leak) {
  return leak.figure(Figure::references) > leak.count ||
         (!leak.suspect_retains().empty() && leak.stack_to_change().front().binding);
}

// Findings with the same fold and key may be one entry.
std::pair<Fold, std::string> fold_of(const Finding& finding, const Explanation& words) {
  if (finding.stack.empty() || finding.stack_to_change().empty() || finding.growth ||
      !finding.kind.known())
    return {};
  if (finding.kind == Kind::leak && has_a_fix_of_its_own(finding)) return {};
  if (finding.kind == Kind::live_at_death && is_one_off(finding))
    return {Fold::set_up_at_death, ""};
  if (finding.kind == Kind::leak && finding.is_left_by_failure())
    return {Fold::error_path, failure_and_place(*finding.with_role(Role::failed).front())};
  if (is_one_off(finding)) return {Fold::set_up, invocations_of(finding)};
  const Frame& site = finding.stack[site_index(finding.stack)];
  if (finding.kind == Kind::leak && site.line == 0 && finding.suspect_retains().empty())
    return {Fold::same_fix, site.module + '\n' + finding.object.name() + '\n' + words.advice};
  const bool may_repeat = finding.kind == Kind::null_handle || finding.kind == Kind::late_call ||
                          finding.kind == Kind::churn || finding.kind == Kind::driver_held;
  return may_repeat ? std::pair(Fold::notes, cause_of_note(finding))
                    : std::pair(Fold::none, std::string());
}

std::map<Object, ObjectTotal> totals_of(const Members& members) {
  std::map<Object, ObjectTotal> totals;
  for (const Finding* finding : members)
    totals[finding->object].add({finding->object, finding->count, finding->bytes});
  return totals;
}

// Two stray buffers in one function are two faults. With what they were made from, they are a
// set-up that is never torn down.
bool is_set_up(const Members& members) {
  const std::map<Object, ObjectTotal> totals = totals_of(members);
  return totals.size() > 1 &&
         (totals.contains(ObjectType::context) || totals.contains(ObjectType::program));
}

std::string amounts_in(const Members& members) {
  std::vector<ObjectTotal> totals;
  for (const auto& [object, total] : totals_of(members)) totals.push_back(total);
  return amounts_of(totals);
}

// The words for a finding that has all of their objects.
Explanation explain_sum(const Members& members) {
  Finding sum = *members.front();
  sum.stored_words.reset();
  std::set<std::string> calls(sum.calls.begin(), sum.calls.end());
  for (const Finding* more : std::span(members).subspan(1)) {
    sum.count += more->count;
    sum.bytes += more->bytes;
    for (const Figure figure : {Figure::created, Figure::peak}) {
      if (more->has(figure)) sum.figures[figure] += more->figure(figure);
    }
    calls.insert(more->calls.begin(), more->calls.end());
    if (more->object != sum.object) sum.object = Object::named("handle");
  }
  sum.calls.assign(calls.begin(), calls.end());
  return explain(sum);
}

Explanation explain_set_up(const Members& members) {
  return {amounts_in(members) + " set up once and never released",
          {},
          "Release each once, when its owner has finished with it: that clean-up is missing, or "
          "never runs. "
          "If they are meant to last as long as the process, pass --leaks recurring."};
}

Explanation explain_fold(Fold fold, const Members& members) {
  if (fold == Fold::set_up_at_death) {
    return {amounts_in(members) + ", each made once, still referenced when the process died",
            {},
            "None may be needed: a program keeps such objects until it cleans up."};
  }
  if (fold == Fold::error_path) {
    const Related& failed = *members.front()->with_role(Role::failed).front();
    Explanation words{
        amounts_in(members) + " never released after " + failed.call + " failed", {}, ""};
    explain_error_path(*members.front(), words);
    return words;
  }
  Explanation words = fold == Fold::set_up ? explain_set_up(members) : explain_sum(members);
  // The other details are about one of them.
  words.details = explain(*members.front()).details;
  std::erase_if(words.details, [](const Detail& detail) { return detail.label != "inside"; });
  if (fold == Fold::set_up) return words;
  words.summary += ", from " + counted(members.size(), "site");
  if (std::ranges::count(members, Trend::kept_leaking, &Finding::trend) > 0)
    words.details.push_back({"trend", "kept leaking as the program ran"});
  return words;
}

// What grew in a process that died is of course still referenced.
bool add_to_its_growth(const Finding& finding, std::vector<Entry>& entries) {
  if (finding.kind != Kind::live_at_death) return false;
  for (Entry& entry : entries) {
    const Finding& growth = entry.first();
    if (growth.kind == Kind::live_at_death) break;  // all growth comes before
    if (growth.kind != Kind::growth || growth.object != finding.object ||
        growth.change != finding.change || site_key(growth.stack) != site_key(finding.stack))
      continue;
    entry.findings.push_back(&finding);
    entry.words.details.push_back({"at end", explain(finding).summary + " (live-at-death)"});
    return true;
  }
  return false;
}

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
           std::ranges::includes(processes, finding.processes);
  });
  std::vector<Detail>& details = cause.words.details;
  if (!later.empty()) {
    details.push_back(
        {"later",
         failure_and_place(*later.front()->with_role(Role::path).front()) +
             (later.size() > 1 ? ", and " + counted(later.size() - 1, "more site") + " failed too"
                               : "")});
  }
  const Members failures = cause.findings;
  const Members left = take_into(
      cause, entries, [&](const Finding& finding) { return was_left_by(finding, failures); });
  if (left.empty()) return;
  details.push_back({"left", fmt::format("{} that the error path did not release ({}: {})",
                                         amounts_in(left), left.front()->kind.name(),
                                         counted(left.size(), name_of(left.front()->severity)))});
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
  for (const Finding* finding : taken) {
    cause.words.details.push_back(
        {finding == taken.front() ? "behind" : "",
         fmt::format("{} ({})", explain(*finding).summary, finding->kind.name())});
  }
}

// Takes out the blocked threads, and each process's first failure for lack of memory, with
// their consequences.
std::vector<Entry> take_causes(std::vector<Entry>& entries) {
  const auto rest = std::stable_partition(entries.begin(), entries.end(), [](const Entry& entry) {
    const Finding& finding = entry.first();
    return finding.kind == Kind::blocked ||
           (is_out_of_memory(finding) && finding.has(Figure::first));
  });
  std::vector<Entry> causes(std::make_move_iterator(entries.begin()),
                            std::make_move_iterator(rest));
  entries.erase(entries.begin(), rest);
  for (Entry& cause : causes) {
    if (is_out_of_memory(cause.first())) take_consequences_of_failure(cause, entries);
    if (cause.first().reason) take_consequences_of_hang(cause, entries);
  }
  return causes;
}

}  // namespace

int lead_rank(const Finding& finding) {
  if (finding.kind == Kind::blocked) return 0;
  return is_out_of_memory(finding) ? 1 : 2;
}

std::vector<Entry> single_entries(const Report& report) {
  std::vector<Entry> entries;
  entries.reserve(report.findings.size());
  for (const Finding& finding : report.findings) entries.push_back({{&finding}, explain(finding)});
  std::ranges::stable_sort(entries, {},
                           [](const Entry& entry) { return lead_rank(entry.first()); });
  return entries;
}

std::vector<Entry> folded_entries(const Report& report) {
  using Key = std::tuple<std::pair<Fold, std::string>, OpenEnum<Kind>, Severity,
                         std::optional<OpenEnum<Change>>, std::vector<std::size_t>>;
  std::vector<Entry> singles = single_entries(report);
  std::vector<Entry> causes = take_causes(singles);
  std::map<Key, Members> groups;
  std::vector<const std::pair<const Key, Members>*> group_of_each;
  for (const Entry& single : singles) {
    const Finding& finding = single.first();
    const Key key(fold_of(finding, single.words), finding.kind, finding.severity, finding.change,
                  finding.processes);
    auto& group = *groups.try_emplace(key).first;
    group.second.push_back(&finding);
    group_of_each.push_back(&group);
  }

  std::vector<Entry> entries;
  for (std::size_t index = 0; index < singles.size(); ++index) {
    Entry& single = singles[index];
    const auto& [key, members] = *group_of_each[index];
    const Fold fold = std::get<0>(key).first;
    if (fold == Fold::none || members.size() == 1 ||
        (fold == Fold::set_up && !is_set_up(members))) {
      if (!add_to_its_growth(single.first(), entries)) entries.push_back(std::move(single));
    } else if (members.front() == &single.first()) {
      entries.push_back({members, explain_fold(fold, members), true});
    }
  }
  std::ranges::stable_sort(entries, {}, [](const Entry& entry) {
    const Finding& first = entry.first();
    return std::tuple(lead_rank(first), first.severity, first.kind, is_one_off(first));
  });
  entries.insert(entries.begin(), causes.begin(), causes.end());
  return entries;
}

}  // namespace clleak
