#include "tools/cli/output/entry_rows.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "tools/cli/findings/phrases.hpp"
#include "tools/cli/output/holders.hpp"
#include "tools/cli/output/process_rows.hpp"
#include "tools/cli/symbols/bindings.hpp"
#include "tools/cli/symbols/function_names.hpp"
#include "tools/cli/symbols/libraries.hpp"

namespace clleak {
namespace {

constexpr std::size_t most_callers = 4;
constexpr std::size_t most_counted_paths = 3;
constexpr std::size_t most_callers_of_each_path = 2;
constexpr std::size_t callers_of_a_cause = 2;

// The indexes of the callers that tell most: the nearest, which tells one path from another, and
// then those with names. A library's finding also gets the user's own line, however far out.
std::vector<std::size_t> telling_callers(const Stack& stack, std::size_t most) {
  const std::size_t site = site_index(stack);
  bool has_own_line = stack.empty() || is_users_line(stack[site]);
  std::vector<std::size_t> callers;
  for (std::size_t index = site + 1; index < stack.size() && most > 0; ++index) {
    const Frame& frame = stack[index];
    if (runs_tests_or_workers(frame)) break;
    const bool tells = index == site + 1 || (!frame.function.empty() && !is_binding(frame, ""));
    if (!(tells && callers.size() < most) && (has_own_line || !is_users_line(frame))) continue;
    callers.push_back(index);
    has_own_line = has_own_line || is_users_line(frame);
  }
  return callers;
}

// The callers that all their paths have in common, under a frame that stands for the sites.
Stack with_common_callers(const std::vector<const Finding*>& findings) {
  const auto callers_in = [](const Stack& stack) {
    return std::span(stack).subspan(std::min(site_index(stack) + 1, stack.size()));
  };
  const Stack& first = findings.front()->stack_to_change();
  std::span common = callers_in(first);
  for (const Finding* finding : findings) {
    for (const Related* path : finding->paths_to_change())
      common = common.last(shared_callers(common, callers_in(path->stack)));
  }
  Stack stack = {first[site_index(first)]};
  stack.insert(stack.end(), common.begin(), common.end());
  return stack;
}

// A test framework's listener gives the test's name to each object that has none.
std::vector<std::string> own_names(const Finding& finding) {
  std::vector<std::string> names = finding.names;
  std::erase_if(
      names, [&](const std::string& name) { return std::ranges::count(finding.tests, name) > 0; });
  return names;
}

std::string made_in_tests(const Finding& finding) {
  return finding.tests.size() == 1 ? "made in the test " : "made in the tests ";
}

// They have no thousands separators, so that each can be typed after --break-at.
std::string describe_serials(const Finding& finding, bool all) {
  const std::span shown =
      std::span(finding.serials)
          .first(all ? finding.serials.size() : std::min<std::size_t>(finding.serials.size(), 3));
  return fmt::format("{} {}{}", shown.size() == 1 ? "serial" : "serials", fmt::join(shown, ", "),
                     finding.count > shown.size() ? ", ..." : "");
}

// One row's worth of a finding that is folded with others.
std::string describe_member(const Finding& finding) {
  std::string text = amount_of(finding);
  if (const auto names = own_names(finding); !names.empty()) text += " named " + listed(names);
  const std::vector<const Related*> retains = finding.suspect_retains();
  text += " from " + (retains.empty() ? listed(finding.calls) : retains.front()->call);
  if (!finding.kernels.empty() && finding.kernels.size() <= 2)
    text += " of " + listed(finding.kernels);
  for (const ObjectTotal& kept : finding.kept_alive) {
    if (kept.bytes > 0) text += "; keeps " + amount_of(kept) + " alive";
  }
  if (!finding.tests.empty()) text += "; " + made_in_tests(finding) + listed(finding.tests);
  return text;
}

}  // namespace

std::vector<LabelledRow> EntryWriter::rows_of(const Entry& entry) {
  const Finding& finding = entry.first();
  add_sentences(Label::fix, entry.words.advice, fmt::fg(fmt::terminal_color::green));
  if (entry.is_list) {
    add_members(entry);
    add_rows(Label::callers, callers_of(with_common_callers(entry.findings), most_callers));
  } else {
    has_left_out_ = has_left_out_ || entry.has_consequences;
    if (!finding.stack.empty() || !finding.related.empty())
      std::ranges::move(where(finding.stack), std::back_inserter(rows_));
    add_live(finding);
    add_last_uses(finding);
    add_paths(finding);
    add_origin(finding);
    add_related(finding);
  }
  for (const Detail& detail : entry.words.details) {
    add_sentences(detail.label,
                  (detail.stored_label.empty() ? "" : detail.stored_label + ": ") + detail.text);
  }
  add_log(finding);
  if (!entry.is_list && !finding.kept_alive.empty()) {
    add(Label::effect,
        paint(fmt::format("{} the driver from freeing {} that the program has released.",
                          finding.count == 1 ? "It stops" : "They stop",
                          amounts_of(finding.kept_alive))));
  }
  if (report_.processes.size() > 1) add_processes(finding);
  add_counts_by_process(entry);
  add_accepted(entry);
  std::ranges::stable_sort(rows_, {}, &LabelledRow::label);
  return std::exchange(rows_, {});
}

// Each gets a row, which keeps the lines short.
void EntryWriter::add_sentences(Label label, std::string_view text, fmt::text_style style) {
  while (!text.empty()) {
    // What follows "run: " is a command, which must stay whole.
    const std::size_t stop =
        text.find(". ") < text.find("run: ") ? text.find(". ") : text.size() - 1;
    const std::size_t end = stop + 1;
    add(label, paint(text.substr(0, end), style));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

std::size_t EntryWriter::room_for(std::size_t count, std::size_t most) {
  // A row that says "and 1 more" might as well show it.
  if (options_.verbose || count <= most + 1) return count;
  has_left_out_ = true;
  return most;
}

void EntryWriter::add_members(const Entry& entry) {
  const bool needs_no_change = entry.first().kind == Kind::live_at_death;
  const std::size_t shown = room_for(entry.findings.size(), needs_no_change ? 3 : 12);
  for (const Finding* finding : std::span(entry.findings).first(shown)) {
    const Stack& stack = finding->stack_to_change();
    add(Label::where, site(stack) + ": " + paint(describe_member(*finding)));
    if (const std::string source = source_of(stack); !needs_no_change && !source.empty())
      add(Label::where, source);
  }
  add_rest(Label::where, entry.findings.size() - shown, "site");
  has_left_out_ = true;
}

EntryWriter::Rows EntryWriter::callers_of(const Stack& whole, std::size_t most) {
  const Stack stack = shortened(whole, static_cast<std::size_t>(options_.num_callers));
  Rows callers;
  std::size_t last = site_index(stack);
  if (options_.verbose) {
    while (++last < stack.size()) callers.push_back(frame(stack[last]));
    return callers;
  }
  for (const std::size_t index : telling_callers(stack, most)) {
    callers.push_back((index > last + 1 ? paint("... ", faint) : "") + frame(stack[index]));
    last = index;
  }
  has_left_out_ = has_left_out_ || site_index(stack) + 1 + callers.size() < stack.size();
  return callers;
}

void EntryWriter::add_rows(Label label, const Rows& rows, const std::string& indent) {
  for (const std::string& text : rows) add(label, indent + text);
}

// Paths that differ only in frames that are not shown count as one. The commonest come first.
std::vector<EntryWriter::Counted> EntryWriter::distinct_rows(
    Paths paths, const std::function<Rows(const Related&)>& rows_for) {
  std::vector<Counted> distinct;
  std::map<Rows, std::size_t> positions;
  for (const Related* path : paths) {
    const auto [position, is_new] = positions.try_emplace(rows_for(*path), distinct.size());
    if (is_new) distinct.push_back({position->first});
    distinct[position->second].count += path->count;
  }
  std::ranges::stable_sort(distinct, std::greater(), &Counted::count);
  return distinct;
}

void EntryWriter::add_paths(const Finding& finding) {
  const std::vector<const Related*> paths = finding.with_role(Role::path);
  if (paths.size() < 2 || finding.count == 0)
    return add_rows(Label::callers, callers_of(finding.stack, most_callers));
  const std::vector<Counted> distinct = distinct_rows(paths, [&](const Related& path) {
    const Rows callers = callers_of(path.stack, most_callers_of_each_path);
    return callers.empty() ? Rows{"no known caller"} : callers;
  });
  // The paths may differ only inside a library or a test runner.
  if (distinct.size() == 1 &&
      (!library_under_site(finding.stack).empty() || callers_of(finding.stack, 1).empty()))
    return add_rows(Label::callers, callers_of(finding.stack, most_callers));
  const std::size_t shown = room_for(distinct.size(), most_counted_paths);
  const std::size_t width = with_commas(distinct.front().count).size();
  for (const auto& [rows, count] : std::span(distinct).first(shown)) {
    add(Label::callers, fmt::format("{:>{}}x {}", with_commas(count), width, rows.front()));
    add_rows(Label::callers, {rows.begin() + 1, rows.end()}, std::string(width + 2, ' '));
  }
  add_rest(Label::callers, distinct.size() - shown, "path");
}

// The frames between the site and OpenCL, outermost first.
void EntryWriter::add_inner_frames(const Finding& finding) {
  const Stack& stack = finding.whole_stack();
  const bool has_library = !library_under_site(stack).empty();
  for (std::size_t index = site_index(stack); index-- > 0;) {
    const Frame& inner = stack[index];
    // Of a library, the function that the program called and the one that called OpenCL are enough.
    const bool is_deep_in_library = has_library && index != path_start(stack) &&
                                    !is_users_line(inner) && stack[index + 1].is_passed_over();
    const bool tells = !inner.binding && !is_binding(inner, "") && !is_deep_in_library;
    if (options_.verbose || tells) add(Label::call, "through " + frame(inner));
  }
}

void EntryWriter::add_origin(const Finding& finding) {
  const auto all_of = [&](const std::vector<std::string>& names) {
    return options_.verbose ? fmt::format("{}", fmt::join(names, ", ")) : listed(names);
  };
  const bool about_commands = !finding.related.empty() && finding.related[0].role == Role::enqueued;
  std::string call = about_commands ? finding.related[0].call : listed(finding.calls);
  // Unwaited kernels have rows of their own.
  const std::vector<std::string>& kernels =
      finding.launches().empty() ? finding.kernels : finding.related[0].kernels;
  if (!kernels.empty())
    call += (kernels.size() == 1 ? " for kernel " : " for kernels ") + all_of(kernels);
  const auto bindings = std::span(finding.stack).first(path_start(finding.stack));
  // The outermost is the one that the program's line names.
  const auto named = std::find_if(bindings.rbegin(), bindings.rend(), [](const Frame& frame) {
    return is_opencl_binding(frame.function);
  });
  if (named != bindings.rend())
    call += ", through " + without_long_template_arguments(named->function);
  if (!finding.serials.empty()) call += "; " + describe_serials(finding, options_.verbose);
  if (!call.empty()) add(Label::call, paint(call));
  add_inner_frames(finding);
  if (const auto names = own_names(finding); !names.empty())
    add(Label::history, paint("named " + all_of(names)));
  if (!finding.tests.empty())
    add(Label::history, paint(made_in_tests(finding) + all_of(finding.tests)));
}

// Each call, its site and the nearest few callers.
void EntryWriter::add_calls(const Lead& lead, Paths paths, std::size_t callers, bool with_source) {
  const std::vector<Counted> distinct = distinct_rows(paths, [&](const Related& path) {
    const bool names_kernel = (path.step != 0 || with_source) && !path.kernels.empty();
    Rows rows = {paint(path.call + (names_kernel ? " of " + listed(path.kernels) : "")) + " in " +
                 site(path.stack)};
    if (const std::string source = source_of(path.stack); with_source && !source.empty())
      rows.push_back(source);
    for (std::size_t index = site_index(path.stack); options_.verbose && index-- > 0;)
      rows.push_back("through " + frame(path.stack[index]));
    for (const std::string& caller : callers_of(path.stack, callers))
      rows.push_back("from " + caller);
    return rows;
  });
  const std::size_t shown = room_for(distinct.size(), most_counted_paths);
  for (const auto& [rows, count] : std::span(distinct).first(shown)) {
    add(lead.label, fmt::format("{} {}{}", paint(lead.words), rows.front(),
                                count > 1 ? ", " + counted(count, "time") : ""));
    add_rows(lead.label, {rows.begin() + 1, rows.end()}, "  ");
  }
  add_rest(lead.label, distinct.size() - shown, "path");
}

// What a blocked thread waits for. Each step needs the next, and the last is the cause, if any.
void EntryWriter::add_chain(const Finding& finding) {
  const auto steps = finding.chain();
  const bool ends_in_cause = finding.reason == Reason::in_callback
                                 ? steps.back().front()->role == Role::created
                                 : finding.reason && finding.reason != Reason::fork;
  for (const auto& paths : steps) {
    const bool is_cause = ends_in_cause && &paths == &steps.back();
    std::string words = &paths == &steps.front() ? "the thread waits for" : "which waits for";
    if (paths.front()->role == Role::created) words += " the user event from";
    if (is_cause && finding.reason == Reason::unflushed) words += " the unflushed";
    add_calls({ends_in_cause ? Label::cause : Label::work, words}, paths, is_cause ? 2 : 1,
              is_cause);
  }
}

void EntryWriter::add_queues(const Finding& finding) {
  const auto enqueued = finding.with_role(Role::enqueued);
  const auto created = finding.with_role(Role::created);
  if (!enqueued.empty())
    add_calls({Label::callers, "other commands came from"}, std::span(enqueued).subspan(1), 1);
  if (options_.verbose) return add_calls({Label::history, "queue created by"}, created, 0);
  if (!created.empty())
    add(Label::history,
        paint(finding.object.name()) + " created in " + site(created.front()->stack));
}

void EntryWriter::add_retains(const Finding& finding) {
  const auto suspects = finding.suspect_retains();
  add_calls({Label::cause, "no release matches the suspect"}, suspects, callers_of_a_cause, true);
  if (finding.with_role(Role::suspect).size() > suspects.size()) {
    add(Label::cause, suspects.empty()
                          ? "The retains are balanced, so the owner's release is missing."
                          : "The owner's release is missing too.");
  }
  auto retains = finding.with_role(Role::retained);
  std::erase_if(retains, [&](const Related* retain) {
    return !options_.verbose && std::ranges::any_of(suspects, [&](const Related* suspect) {
      return suspect->count == retain->count && suspect->stack == retain->stack;
    });
  });
  add_calls({Label::history, "retained by"}, retains, 0);
}

void EntryWriter::add_related(const Finding& finding) {
  add_calls({Label::cause, "the callback belongs to the event from"},
            finding.with_role(Role::callback), 1);
  add_calls(finding.reason == Reason::in_callback ? Lead{Label::effect, "it may also hold up"}
                                                  : Lead{Label::cause, "the wait is"},
            finding.with_role(Role::waited), 1);
  if (!finding.chain().empty()) return add_chain(finding);
  if (finding.with_role(Role::path).empty()) return add_queues(finding);
  const Traits kind = traits_of(finding.kind);
  if (kind.lists_handles_and_commands) return add_death(finding);
  add_unwaited(finding, {});
  add_calls(finding.reason == Reason::overlap ? Lead{Label::cause, "the other object comes from"}
                                              : kind.created,
            finding.outside_launches(Role::created), 1);
  add_calls({Label::history, "mapped by"}, finding.with_role(Role::mapped), 1);
  for (const Related* path : finding.with_role(Role::mismatched)) {
    const std::string type = path->object.value_or(finding.object).name();
    add_calls({Label::history, "the " + std::string(noun_for(type)) + " comes from"}, {&path, 1},
              1);
  }
  add_calls({Label::cause, "kept alive by objects from"}, finding.with_role(Role::holder),
            callers_of_a_cause);
  add_calls(finding.reason == Reason::freed_early ? Lead{Label::cause, "it is still needed by"}
                                                  : kind.enqueued,
            finding.outside_launches(Role::enqueued), 1, finding.reason == Reason::freed_early);
  add_calls({Label::history, "the thread's last OpenCL call was"},
            finding.with_role(Role::previous), 1, true);
  add_retains(finding);
  const auto releases = finding.with_role(Role::released);
  if (finding.kind == Kind::leak) {
    add_calls({Label::history, "released by"}, releases, 0);
  } else {
    add_calls({Label::cause, "the object was released by"}, releases, callers_of_a_cause, true);
  }
  add_calls({Label::caveat, "an earlier object at this address was released by"},
            finding.with_role(Role::released_earlier), callers_of_a_cause, true);
}

// Objects with no size get a row only if there are enough of them to matter.
void EntryWriter::add_live(const Finding& finding) {
  std::vector<ObjectsFrom> paths;
  for (const Related* path : finding.live_paths())
    paths.push_back({{path->object.value_or(finding.object), path->count, path->bytes},
                     path->stack,
                     path->last_uses});
  std::vector<Holder> holders = holders_by_line(paths);
  constexpr std::uint64_t few = 4;
  std::erase_if(holders, [&](const Holder& holder) {
    return !options_.verbose && holder.objects.bytes == 0 && holder.objects.count < few;
  });
  // Contexts and queues may be the cause, whatever they weigh.
  std::stable_partition(holders.begin(), holders.end(), [](const Holder& holder) {
    return holder.objects.count >= few && holder.objects.object.known() &&
           ledger::is_heavy(*holder.objects.object.known());
  });
  const std::size_t shown = room_for(holders.size(), 5);
  if (shown != 0) add(Label::memory, "live at the failure:");
  for (std::size_t i = 0; i < shown; ++i) {
    add(Label::memory, "  " + describe(holders[i], *this));
    const bool is_large =
        i == 0 || holders[i].objects.bytes >= finding.figure(Figure::live_bytes) / 10;
    if (is_large || options_.verbose)
      add_rows(Label::memory, rows_beneath(holders[i], options_.verbose, *this), "  ");
  }
  add_rest(Label::memory, holders.size() - shown, "line");
}

void EntryWriter::add_last_uses(const Finding& finding) {
  std::vector<LastUse> uses;
  for (const Related* path : finding.with_role(Role::path))
    uses.insert(uses.end(), path->last_uses.begin(), path->last_uses.end());
  add_rows(Label::memory,
           describe_last_uses(uses, {finding.object, finding.count, finding.bytes}, *this));
}

void EntryWriter::add_processes(const Finding& finding) {
  const bool many_hosts = std::ranges::any_of(finding.processes, [&](std::size_t index) {
    return report_.processes[index].host != report_.processes[finding.processes.front()].host;
  });
  std::vector<std::string> pids;
  std::set<std::string> programs;
  std::set<std::pair<std::size_t, std::string>> ranks;  // in the order of their numbers
  for (const std::size_t index : finding.processes) {
    const Process& process = report_.processes[index];
    pids.push_back(std::to_string(process.pid) + (many_hosts ? " on " + process.host : ""));
    if (!process.command.empty()) programs.insert(process.program());
    if (!process.rank.empty()) ranks.emplace(process.rank.size(), process.rank);
  }
  std::vector<std::string> rank_names(ranks.size());
  std::ranges::transform(ranks, rank_names.begin(), [](const auto& rank) { return rank.second; });
  if (!ranks.empty())
    add(Label::process, paint((ranks.size() == 1 ? "rank " : "ranks ") + listed(rank_names)));
  add(Label::process,
      paint((pids.size() == 1 ? "pid " : "pids ") + listed(pids) +
            (programs.empty() ? "" : " (" + listed({programs.begin(), programs.end()}) + ")")));
  add_commands(finding);
}

// Under a test runner, the arguments are what tells one test from another, and runs it again.
void EntryWriter::add_commands(const Finding& finding) {
  if (std::ranges::count(report_.processes, report_.processes.front().command, &Process::command) ==
      std::ssize(report_.processes))
    return;
  std::vector<std::string> commands;
  std::set<std::string> seen;
  for (const std::size_t index : finding.processes) {
    const Process& process = report_.processes[index];
    if (process.command.size() > 1 && seen.insert(command_to_type(process)).second)
      commands.push_back(command_to_type(process));
  }
  const std::size_t shown = room_for(commands.size(), most_counted_paths);
  for (const std::string& command : std::span(commands).first(shown))
    add(Label::process, paint("$ " + command));
  add_rest(Label::process, commands.size() - shown, "command");
}

void EntryWriter::add_counts_by_process(const Entry& entry) {
  const std::map<std::size_t, ObjectTotal> shares = shares_by_process(entry);
  if (shares.size() < 2 || entry.first().count == 0) return;
  std::set<std::uint64_t> distinct;
  std::vector<std::string> counts;
  for (const auto& [index, share] : shares) {
    const Process& process = report_.processes[index];
    distinct.insert(share.count);
    counts.push_back(
        with_commas(share.count) + " in " +
        (process.rank.empty() ? "pid " + std::to_string(process.pid) : "rank " + process.rank));
  }
  add(Label::process,
      paint(distinct.size() == 1 ? with_commas(*distinct.begin()) + " in each process"
                                 : listed(counts)));
}

void EntryWriter::add_accepted(const Entry& entry) {
  const auto add_sum = [&](Label label, std::uint64_t Finding::*count, const char* before,
                           const char* after) {
    std::uint64_t sum = 0;
    for (const Finding* finding : entry.summed()) sum += finding->*count;
    if (sum != 0) add(label, before + with_commas(sum) + after);
  };
  const Finding& first = entry.first();
  const bool has_more =
      entry.is_list || !row_of(first.kind).is_within(first.count, first.count_in_baseline);
  add_sum(Label::trend, &Finding::count_in_baseline, "the baseline had ",
          has_more ? "" : ", but with fewer bytes or a milder severity");
  add_sum(Label::caveat, &Finding::known, "The title leaves out ",
          " more, on call paths that the baseline has.");
  add_sum(Label::caveat, &Finding::suppressed, "The title leaves out ",
          " more, on call paths that are suppressed.");
}

}  // namespace clleak
