#include "tools/cli/output/text_report.hpp"

#include <fmt/color.h>

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "tools/cli/findings/phrases.hpp"
#include "tools/cli/output/ctest_dialect.hpp"
#include "tools/cli/output/explanation.hpp"
#include "tools/cli/symbols/function_names.hpp"

namespace clleak {
namespace {

// The JSON report has them all.
constexpr std::size_t most_paths = 5;
constexpr std::size_t most_processes = 10;

std::string shown_command(const Process& process) {
  constexpr std::size_t room = 72;
  std::string text;
  for (const std::string& argument : process.command) {
    if (!text.empty() && text.size() + argument.size() > room) return text + " ...";
    const bool plain = !argument.empty() && argument.find_first_of(" \t\n") == std::string::npos;
    text += (text.empty() ? "" : " ") + (plain ? argument : "'" + argument + "'");
  }
  return text.empty() ? "a process" : text;
}

class TextWriter : Painter {
 public:
  TextWriter(const Report& report, const Options& options, const Painter& painter)
      : Painter(painter), report_(report), options_(options) {}

  std::string write() {
    write_processes();
    bool in_notes = false;
    for (const Finding& finding : report_.findings) {
      if (finding.severity != Severity::note || options_.fail_on == FailOn::note ||
          options_.show_notes) {
        write_finding(finding);
      } else if (!options_.quiet) {
        if (!std::exchange(in_notes, true)) text_ += '\n';
        text_ += title(finding, explain(finding)) +
                 (finding.stack.empty() ? "" : "; see " + site(finding.stack)) + '\n';
      }
    }
    write_acceptance();
    write_gaps();
    write_summary();
    return std::move(text_);
  }

 private:
  [[nodiscard]] std::string title(const Finding& finding, const Explanation& words) const {
    return (finding.change ? paint(finding.change->name(), strong) + " " : "") +
           paint(fmt::format("{}: {}:", name_of(finding.severity), finding.kind.name()),
                 style_of(finding.severity)) +
           " " + paint(words.summary, strong);
  }

  void row(std::string_view label, const std::string& painted) {
    text_ += Painter::row(label, painted);
  }

  void write_processes() {
    std::size_t shown = 0;
    for (const Process& process : report_.processes) {
      if (shown++ == most_processes) {
        text_ += fmt::format("clleak: and {} more\n",
                             with_commas(report_.processes.size() - most_processes));
        return;
      }
      const bool running = process.ended == Ending::running;
      text_ +=
          fmt::format("clleak: {} (pid {}) {}{}\n", paint(shown_command(process)), process.pid,
                      how_it_ended(process),
                      running ? " and references " + counted(process.live_objects, "object") : "");
      if (process.state) write_state(*process.state);
    }
  }

  static std::string amounts(const std::vector<ObjectTotal>& objects) {
    std::vector<std::string> parts;
    parts.reserve(objects.size());
    for (const ObjectTotal& total : objects) parts.push_back(amount_of(total));
    return listed(parts);
  }

  void write_state(const State& state) {
    if (state.memory != 0) row("memory", byte_size(state.memory) + " resident");
    const std::uint64_t proven = state.proven_depth.value_or(state.depth);
    row("work", commands_in_flight(state.depth, proven) +
                    (proven == 0 || proven >= state.depth
                         ? ""
                         : " (" + with_commas(proven) + " known to be unfinished)") +
                    (state.held_bytes == 0
                         ? ""
                         : ", holding " + byte_size(state.held_bytes) + " of released memory"));
    if (!state.objects.empty()) row("objects", paint(amounts(state.objects)));
    for (const State::Site& from : state.sites) {
      row(&from == state.sites.data() ? "most" : "",
          paint(amounts({from.objects})) + " from " + site(from.stack));
    }
  }

  void write_finding(const Finding& finding) {
    const Explanation words = explain(finding);
    text_ +=
        fmt::format("\n{}{}\n", defect_line(finding, report_, options_), title(finding, words));
    if (!finding.stack.empty() || !finding.related.empty()) write_site(finding.stack);
    write_paths(finding);
    write_origin(finding);
    write_related(finding);
    for (const Detail& detail : words.details) row(detail.label, paint(detail.text));
    if (!finding.kept_alive.empty()) {
      row("holds", paint(amounts(finding.kept_alive) + " that the program has released"));
    }
    const auto accepted = [&](const char* label, std::uint64_t count, const char* text) {
      if (count != 0) row(label, with_commas(count) + text);
    };
    accepted("before", finding.count_in_baseline, " in the baseline");
    accepted("known", finding.known, " more, on paths that the baseline has");
    accepted("hidden", finding.suppressed, " more, on paths that are suppressed");
    row("fix", paint(words.advice, fmt::fg(fmt::terminal_color::green)));
  }

  void write_site(const Stack& stack) {
    text_ += where(stack);
    if (stack.empty()) return;
    const Frame& frame = stack[site_index(stack)];
    if (frame.file.empty() && !frame.module.empty() &&
        modules_without_lines_.insert(frame.module).second) {
      row("", paint(fmt::format(
                        "(no line numbers for {}: build it with -g, or install its debug files)",
                        frame.module),
                    faint));
    }
  }

  // `prefix` goes before the first caller.
  void write_callers(std::string_view label, const std::string& prefix, const Stack& whole) {
    const Stack stack = shortened(whole, static_cast<std::size_t>(options_.num_callers));
    const std::size_t first = site_index(stack) + 1;
    if (first >= stack.size() && !prefix.empty()) row(label, prefix + "no known caller");
    for (std::size_t i = first; i < stack.size(); ++i) {
      row(i == first ? label : "",
          (i == first ? prefix : std::string(prefix.size(), ' ')) + frame(stack[i]));
    }
  }

  // Calls `write` for the first few, with a label and a count of even width.
  template <class Write>
  void write_counted(std::string_view label, std::span<const Related* const> entries, Write write) {
    const std::size_t shown = std::min(entries.size(), most_paths);
    for (std::size_t i = 0; i < shown; ++i) {
      const std::size_t width = with_commas(entries.front()->count).size();
      write(i == 0 ? label : "", fmt::format("{:>{}}x ", with_commas(entries[i]->count), width),
            *entries[i]);
    }
    if (shown < entries.size()) {
      row("", paint(fmt::format("and {}; --json lists them all",
                                counted(entries.size() - shown, "more path")),
                    faint));
    }
  }

  void write_paths(const Finding& finding) {
    if (const auto paths = finding.with_role(Role::path); paths.size() > 1) {
      write_counted("from", paths, [&](auto label, auto prefix, const Related& path) {
        write_callers(label, prefix, path.stack);
      });
    } else {
      write_callers("from", "", finding.stack);
    }
  }

  // The call, its site and the nearest few callers.
  void write_calls(std::string_view label, std::span<const Related* const> entries,
                   std::size_t callers, bool with_source = false) {
    write_counted(label, entries, [&](auto first_label, auto prefix, const Related& path) {
      row(first_label, prefix + paint(path.call) + " in " + site(path.stack));
      const std::string indent(prefix.size(), ' ');
      const std::size_t first = site_index(path.stack);
      if (with_source && first < path.stack.size() && !path.stack[first].source.empty()) {
        row("", indent + paint("| ", faint) + paint(path.stack[first].source));
      }
      for (std::size_t i = first + 1; i <= first + callers && i < path.stack.size(); ++i) {
        row("", indent + "from " + frame(path.stack[i]));
      }
    });
  }

  void write_related(const Finding& finding) {
    const auto enqueued = finding.with_role(Role::enqueued);
    const auto created = finding.with_role(Role::created);
    if (finding.with_role(Role::path).empty()) {  // it is about queues
      if (!enqueued.empty()) write_calls("also", std::span(enqueued).subspan(1), 1);
      if (!created.empty())
        row(finding.object.name(), "created in " + site(created.front()->stack));
      return;
    }
    constexpr std::size_t callers_of_a_cause = 3;
    write_calls("created", created, 1);
    write_calls(finding.kind == Kind::stalled ? "waiting" : "used by", enqueued, 1);
    auto suspects = finding.with_role(Role::suspect);
    const auto is_creation = [&](const Related* path) {
      return std::ranges::count(finding.calls, path->call) > 0;
    };
    const bool creation_unpaired = std::erase_if(suspects, is_creation) > 0;
    write_calls("suspect", suspects, callers_of_a_cause, true);
    if (creation_unpaired)
      row(suspects.empty() ? "suspect" : "",
          suspects.empty() ? "the creation: every retain has a release near it"
                           : "and the creation");
    write_calls("retain", finding.with_role(Role::retained), 1);
    const bool is_cause = finding.kind != Kind::leak;
    write_calls("release", finding.with_role(Role::released), is_cause ? callers_of_a_cause : 1,
                is_cause);
  }

  void write_origin(const Finding& finding) {
    const bool about_commands =
        !finding.related.empty() && finding.related[0].role == Role::enqueued;
    std::string call = about_commands ? finding.related[0].call : listed(finding.calls);
    const auto bindings = std::span(finding.stack).first(site_index(finding.stack));
    // The outermost is the one that the program's line names.
    const auto named = std::find_if(bindings.rbegin(), bindings.rend(), [](const Frame& frame) {
      return is_opencl_binding(frame.function);
    });
    if (named != bindings.rend())
      call += ", through " + without_long_template_arguments(named->function);
    if (!call.empty()) row("call", paint(call));
    if (!finding.kernels.empty()) row("kernel", paint(listed(finding.kernels)));
    if (!finding.names.empty()) row("name", paint(listed(finding.names)));
    if (report_.processes.size() > 1) write_processes_of(finding);
  }

  void write_processes_of(const Finding& finding) {
    const bool many_hosts = std::ranges::any_of(finding.processes, [&](std::size_t index) {
      return report_.processes[index].host != report_.processes[finding.processes.front()].host;
    });
    std::vector<std::string> pids;
    std::set<std::pair<std::size_t, std::string>> ranks;  // in the order of their numbers
    for (const std::size_t index : finding.processes) {
      const Process& process = report_.processes[index];
      pids.push_back(std::to_string(process.pid) + (many_hosts ? " on " + process.host : ""));
      if (!process.rank.empty()) ranks.emplace(process.rank.size(), process.rank);
    }
    std::vector<std::string> rank_names(ranks.size());
    std::ranges::transform(ranks, rank_names.begin(), [](const auto& rank) { return rank.second; });
    if (!ranks.empty()) row("rank", paint(listed(rank_names)));
    row("pid", paint(listed(pids)));
  }

  void write_acceptance() {
    const std::vector<Finding>& fixed =
        report_.baseline ? report_.baseline->fixed : std::vector<Finding>();
    if (report_.suppressions.empty() && fixed.empty()) return;
    text_ += '\n';
    for (const RuleUse& use : report_.suppressions) {
      text_ += (use.hits == 0 ? paint("unused rule:", style_of(Severity::note))
                              : "suppressed " + with_commas(use.hits) + "x:") +
               paint(fmt::format(" {} ({}:{})", use.rule, use.file, use.line)) + '\n';
    }
    // A run that was cut short proves nothing about what it did not reach.
    const char* label = report_.gaps.empty() ? "fixed:" : "not seen:";
    for (const Finding& finding : fixed) {
      text_ += paint(label, fmt::fg(fmt::terminal_color::green)) +
               paint(" " + finding.kind.name() + ": " + explain(finding).summary) +
               (finding.stack.empty() ? "" : "; was at " + site(finding.stack)) + '\n';
    }
  }

  [[nodiscard]] std::string accepted_counts() const {
    std::string text;
    if (report_.suppressed > 0) text += "; " + with_commas(report_.suppressed) + " suppressed";
    if (report_.baseline)
      text +=
          fmt::format("; {} known from the baseline", with_commas(report_.baseline->known.size()));
    std::uint64_t ignored = 0;
    for (const Process& process : report_.processes) ignored += process.ignored_objects;
    return ignored > 0 ? text + "; " + counted(ignored, "live object") + " ignored" : text;
  }

  void write_gaps() {
    if (report_.gaps.empty() && report_.verdict != Verdict::unaudited) return;
    text_ += '\n';
    for (const std::string& gap : report_.gaps) {
      text_ += fmt::format("{} {}\n", paint("gap:", style_of(Severity::warning)), paint(gap));
    }
    if (report_.verdict != Verdict::unaudited) return;
    row("why", "The program may have fallen back to other code, or found no device (try clinfo).");
    row("", "If it has a loader of its own, try --preload; clleak doctor PROGRAM says more.");
    if (!options_.allow_unaudited)
      row("fix", "If this run needs no OpenCL, pass --allow-unaudited.");
  }

  void write_summary() {
    std::string verdict(name_of(report_.verdict));
    std::vector<std::string> severities;
    for (const Severity severity : {Severity::error, Severity::warning, Severity::note}) {
      const auto count = std::ranges::count(report_.findings, severity, &Finding::severity);
      if (count > 0)
        severities.push_back(counted(static_cast<std::uint64_t>(count), name_of(severity)));
    }
    if (!severities.empty()) verdict += " (" + listed(severities) + ")";

    std::uint64_t objects = 0;
    std::uint64_t commands = 0;
    for (const Process& process : report_.processes) {
      objects += process.objects;
      commands += process.commands;
    }
    const bool clean = report_.verdict == Verdict::clean;
    const auto hue = clean ? fmt::terminal_color::green : fmt::terminal_color::red;
    text_ += fmt::format("{}SUMMARY: clleak: {}; saw {} and {} in {}\n",
                         text_.find("\n\n") == std::string::npos ? "" : "\n",
                         paint(verdict, strong | fmt::fg(hue)) + accepted_counts(),
                         counted(objects, "object"), counted(commands, "command"),
                         counted(report_.processes.size(), "process"));
  }

  const Report& report_;
  const Options& options_;

  std::string text_;
  std::set<std::string> modules_without_lines_;
};

}  // namespace

std::string to_text(const Report& report, const Options& options, const Painter& painter) {
  const bool acceptable = report.verdict == Verdict::clean || report.verdict == Verdict::unaudited;
  if (options.quiet && acceptable && exit_status(report, options) == 0) return {};
  return TextWriter(report, options, painter).write();
}

}  // namespace clleak
