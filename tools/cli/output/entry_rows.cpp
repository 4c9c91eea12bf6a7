#include "tools/cli/output/entry_rows.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "tools/cli/findings/phrases.hpp"
#include "tools/cli/output/holders.hpp"
#include "tools/cli/symbols/bindings.hpp"
#include "tools/cli/symbols/function_names.hpp"

namespace clleak {
namespace {

constexpr std::size_t most_callers = 4;
constexpr std::size_t most_counted_paths = 3;
constexpr std::size_t most_callers_of_each_path = 2;

bool is_users_own(const Frame& frame) {
  return !frame.source.empty() && !frame.file.starts_with("/usr/") &&
         frame.file.find("-packages/") == std::string::npos;
}

// The indexes of the callers that tell most: the nearest, which tells one path from another, and
// then those with names. A library's finding also gets the user's own line, however far out.
std::vector<std::size_t> telling_callers(const Stack& stack, std::size_t most) {
  const std::size_t site = site_index(stack);
  bool has_own_line = stack.empty() || is_users_own(stack[site]);
  std::vector<std::size_t> callers;
  for (std::size_t index = site + 1; index < stack.size() && most > 0; ++index) {
    const Frame& frame = stack[index];
    const bool tells = index == site + 1 || (!frame.function.empty() && !is_binding(frame, ""));
    if (!(tells && callers.size() < most) && (has_own_line || !is_users_own(frame))) continue;
    callers.push_back(index);
    has_own_line = has_own_line || is_users_own(frame);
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

// One row's worth of a finding that is folded with others.
std::string describe_member(const Finding& finding) {
  std::string text = amount_of(finding);
  if (!finding.names.empty()) text += " named " + listed(finding.names);
  const std::vector<const Related*> retains = finding.suspect_retains();
  text += " from " + (retains.empty() ? listed(finding.calls) : retains.front()->call);
  if (!finding.kernels.empty() && finding.kernels.size() <= 2)
    text += " of " + listed(finding.kernels);
  for (const ObjectTotal& kept : finding.kept_alive) {
    if (kept.bytes > 0) text += "; holds " + amount_of(kept);
  }
  return text;
}

}  // namespace

std::vector<LabelledRow> EntryWriter::rows_of(const Entry& entry) {
  const Finding& finding = entry.first();
  if (entry.is_list) {
    add_members(entry);
    add_fix(entry);
    add_rows("from", callers_of(with_common_callers(entry.findings), most_callers));
  } else {
    has_left_out_ = has_left_out_ || entry.has_consequences;
    if (!finding.stack.empty() || !finding.related.empty()) rows_ = where(finding.stack);
    add_fix(entry);
    add_live(finding);
    add_last_uses(finding);
    add_paths(finding);
    add_origin(finding);
    add_related(finding);
  }
  if (report_.processes.size() > 1) add_processes(finding);
  add_counts_by_process(entry);
  for (const Detail& detail : entry.words.details) add(detail.label, paint(detail.text));
  if (!entry.is_list && !finding.kept_alive.empty())
    add("holds", paint(amounts_of(finding.kept_alive) + " that the program has released"));
  add_accepted(entry);
  return std::exchange(rows_, {});
}

// Where the evidence fits two fixes, each is a sentence, and gets a row.
void EntryWriter::add_fix(const Entry& entry) {
  std::string_view advice = entry.words.advice;
  for (const char* label = "fix"; !advice.empty(); label = "") {
    const std::size_t end = std::min(advice.find(". "), advice.size() - 1) + 1;
    add(label, paint(advice.substr(0, end), fmt::fg(fmt::terminal_color::green)));
    advice.remove_prefix(std::min(end + 1, advice.size()));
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
    add(finding == &entry.first() ? "where" : "",
        site(stack) + ": " + paint(describe_member(*finding)));
    if (const std::string source = source_of(stack); !needs_no_change && !source.empty())
      add("", source);
  }
  add_rest(entry.findings.size() - shown, "site");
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

// `prefix` goes before the first row, and the others line up under that one.
void EntryWriter::add_rows(std::string_view label, const Rows& rows, const std::string& prefix) {
  for (const std::string& text : rows) {
    const bool is_first = &text == rows.data();
    add(is_first ? label : "", (is_first ? prefix : std::string(prefix.size(), ' ')) + text);
  }
}

// Paths that differ only in frames that are not shown count as one.
void EntryWriter::add_counted(std::string_view label, Paths paths,
                              const std::function<Rows(const Related&)>& rows_for) {
  using Counted = std::pair<Rows, std::uint64_t>;
  std::vector<Counted> distinct;
  std::map<Rows, std::size_t> positions;
  for (const Related* path : paths) {
    const auto [position, is_new] = positions.try_emplace(rows_for(*path), distinct.size());
    if (is_new) distinct.emplace_back(position->first, 0);
    distinct[position->second].second += path->count;
  }
  std::ranges::stable_sort(distinct, std::greater(), &Counted::second);
  const std::size_t shown = room_for(distinct.size(), most_counted_paths);
  for (std::size_t i = 0; i < shown; ++i) {
    const std::size_t width = with_commas(distinct.front().second).size();
    add_rows(i == 0 ? label : "", distinct[i].first,
             fmt::format("{:>{}}x ", with_commas(distinct[i].second), width));
  }
  add_rest(distinct.size() - shown, "path");
}

void EntryWriter::add_paths(const Finding& finding) {
  const std::vector<const Related*> paths = finding.with_role(Role::path);
  if (paths.size() < 2) return add_rows("from", callers_of(finding.stack, most_callers));
  add_counted("from", paths, [&](const Related& path) {
    const Rows callers = callers_of(path.stack, most_callers_of_each_path);
    return callers.empty() ? Rows{"no known caller"} : callers;
  });
}

// The frames between the site and OpenCL, outermost first.
void EntryWriter::add_inner_frames(const Finding& finding) {
  const Stack& stack = finding.whole_stack();
  const char* label = "via";
  for (std::size_t index = site_index(stack); index-- > 0;) {
    if (options_.verbose || (stack[index].wrapper && !is_binding(stack[index], "")))
      add(std::exchange(label, ""), frame(stack[index]));
  }
}

void EntryWriter::add_origin(const Finding& finding) {
  add_inner_frames(finding);
  const bool about_commands = !finding.related.empty() && finding.related[0].role == Role::enqueued;
  std::string call = about_commands ? finding.related[0].call : listed(finding.calls);
  const auto bindings = std::span(finding.stack).first(path_start(finding.stack));
  // The outermost is the one that the program's line names.
  const auto named = std::find_if(bindings.rbegin(), bindings.rend(), [](const Frame& frame) {
    return is_opencl_binding(frame.function);
  });
  if (named != bindings.rend())
    call += ", through " + without_long_template_arguments(named->function);
  if (!call.empty()) add("call", paint(call));
  const auto add_names = [&](const char* label, const std::vector<std::string>& names) {
    if (names.empty()) return;
    add(label, paint(options_.verbose ? fmt::format("{}", fmt::join(names, ", ")) : listed(names)));
  };
  add_names("kernel", finding.kernels);
  add_names("name", finding.names);
}

// Each call, its site and the nearest few callers.
void EntryWriter::add_calls(std::string_view label, Paths paths, std::size_t callers,
                            bool with_source) {
  add_counted(label, paths, [&](const Related& path) {
    const bool names_kernel = path.step != 0 && !path.kernels.empty();
    Rows rows = {paint(path.call + (names_kernel ? " of " + listed(path.kernels) : "")) + " in " +
                 site(path.stack)};
    if (const std::string source = source_of(path.stack); with_source && !source.empty())
      rows.push_back(source);
    for (std::size_t index = site_index(path.stack); options_.verbose && index-- > 0;)
      rows.push_back("via " + frame(path.stack[index]));
    for (const std::string& caller : callers_of(path.stack, callers))
      rows.push_back("from " + caller);
    return rows;
  });
}

// What a blocked thread waits for. Each step needs the next, and the last is the cause, if any.
void EntryWriter::add_chain(const Finding& finding) {
  const auto steps = finding.chain();
  const bool ends_in_cause = finding.reason && finding.reason != Reason::fork;
  for (const auto& paths : steps) {
    const bool is_cause = ends_in_cause && &paths == &steps.back();
    add_calls(is_cause ? "cause" : "needs", paths, is_cause ? 2 : 1, is_cause);
  }
}

void EntryWriter::add_related(const Finding& finding) {
  if (!finding.chain().empty()) return add_chain(finding);
  const auto enqueued = finding.with_role(Role::enqueued);
  const auto created = finding.with_role(Role::created);
  if (finding.with_role(Role::path).empty()) {  // it is about queues
    if (!enqueued.empty()) add_calls("also", std::span(enqueued).subspan(1), 1);
    if (options_.verbose) return add_calls("created", created, 0);
    if (!created.empty()) add(finding.object.name(), "created in " + site(created.front()->stack));
    return;
  }
  const Traits kind = traits_of(finding.kind);
  constexpr std::size_t callers_of_a_cause = 2;
  add_calls(finding.reason == Reason::overlap ? "other" : kind.created_label, created, 1);
  add_calls("mapped", finding.with_role(Role::mapped), 1);
  add_calls("objects", finding.with_role(Role::mismatched), 1);
  add_calls("held by", finding.with_role(Role::holder), callers_of_a_cause);
  add_calls(kind.enqueued_label, enqueued, 1);
  add_calls("wait", finding.with_role(Role::waited), 1);
  const auto suspects = finding.suspect_retains();
  add_calls("suspect", suspects, callers_of_a_cause, true);
  if (finding.with_role(Role::suspect).size() > suspects.size()) {
    add(suspects.empty() ? "suspect" : "",
        suspects.empty() ? "the creation: every retain has a release near it" : "and the creation");
  }
  auto retains = finding.with_role(Role::retained);
  std::erase_if(retains, [&](const Related* retain) {
    return !options_.verbose && std::ranges::any_of(suspects, [&](const Related* suspect) {
      return suspect->count == retain->count && suspect->stack == retain->stack;
    });
  });
  add_calls("retain", retains, 0);
  const bool is_cause = finding.kind != Kind::leak;
  add_calls("release", finding.with_role(Role::released), is_cause ? callers_of_a_cause : 0,
            is_cause);
  add_calls("earlier", finding.with_role(Role::released_earlier), callers_of_a_cause, true);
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
  for (std::size_t i = 0; i < shown; ++i) {
    add(i == 0 ? "live" : "", describe(holders[i], *this));
    const bool is_large =
        i == 0 || holders[i].objects.bytes >= finding.figure(Figure::live_bytes) / 10;
    if (is_large || options_.verbose)
      add_rows("", rows_beneath(holders[i], options_.verbose, *this));
  }
  add_rest(holders.size() - shown, "line");
}

void EntryWriter::add_last_uses(const Finding& finding) {
  std::vector<LastUse> uses;
  for (const Related* path : finding.with_role(Role::path))
    uses.insert(uses.end(), path->last_uses.begin(), path->last_uses.end());
  add_rows("use", describe_last_uses(uses, {finding.object, finding.count, finding.bytes}, *this));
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
  if (!ranks.empty()) add("rank", paint(listed(rank_names)));
  add("pid",
      paint(listed(pids) +
            (programs.empty() ? "" : " (" + listed({programs.begin(), programs.end()}) + ")")));
}

void EntryWriter::add_counts_by_process(const Entry& entry) {
  const std::map<std::size_t, ObjectTotal> shares = shares_by_process(entry);
  if (shares.size() < 2) return;
  std::set<std::uint64_t> distinct;
  std::vector<std::string> counts;
  for (const auto& [index, share] : shares) {
    const Process& process = report_.processes[index];
    distinct.insert(share.count);
    counts.push_back(
        with_commas(share.count) + " in " +
        (process.rank.empty() ? "pid " + std::to_string(process.pid) : "rank " + process.rank));
  }
  add("shares", paint(distinct.size() == 1 ? with_commas(*distinct.begin()) + " in each process"
                                           : listed(counts)));
}

void EntryWriter::add_accepted(const Entry& entry) {
  const auto add_sum = [&](const char* label, std::uint64_t Finding::*count, const char* text) {
    std::uint64_t sum = 0;
    for (const Finding* finding : entry.summed()) sum += finding->*count;
    if (sum != 0) add(label, with_commas(sum) + text);
  };
  const Finding& first = entry.first();
  const bool has_more =
      entry.is_list || !row_of(first.kind).is_within(first.count, first.count_in_baseline);
  add_sum("before", &Finding::count_in_baseline,
          has_more ? " in the baseline"
                   : " in the baseline, but with fewer bytes or a milder severity");
  add_sum("known", &Finding::known, " more, on paths that the baseline has");
  add_sum("hidden", &Finding::suppressed, " more, on paths that are suppressed");
}

}  // namespace clleak
