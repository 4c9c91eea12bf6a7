#include "tools/cli/output/text_report.hpp"

#include <fmt/color.h>

#include <algorithm>
#include <span>
#include <utility>

#include "tools/cli/findings/phrases.hpp"
#include "tools/cli/output/ctest_dialect.hpp"
#include "tools/cli/output/explanation.hpp"
#include "tools/cli/output/hints.hpp"
#include "tools/cli/output/holders.hpp"
#include "tools/cli/output/text_entry.hpp"

namespace clleak {
namespace {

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

std::uint64_t peak_of(const Process& process) { return process.peak ? process.peak->bytes : 0; }

// "+5 buffers (5.0 MiB)". The bytes have a sign only if that is not the count's.
std::string describe(const Gain& gain) {
  const auto size = [](std::int64_t figure) {
    return figure < 0 ? -static_cast<std::uint64_t>(figure) : static_cast<std::uint64_t>(figure);
  };
  const char* sign = gain.count < 0 ? "-" : "+";
  if (gain.bytes == 0 || (gain.count != 0 && (gain.count < 0) == (gain.bytes < 0)))
    return sign + amount_of({gain.object, size(gain.count), size(gain.bytes)});
  return fmt::format("{}{} ({}{})", sign, amount_of({gain.object, size(gain.count), 0}),
                     gain.bytes < 0 ? "-" : "+", byte_size(size(gain.bytes)));
}

// One line cannot show where two contexts were made.
bool needs_rows(const Finding& note) {
  return note.kind == Kind::failed_call && !note.with_role(Role::created).empty();
}

class TextWriter : Painter {
 public:
  TextWriter(const Report& report, const Options& options, const Painter& painter)
      : Painter(painter), report_(report), options_(options) {}

  std::string write() {
    write_processes();
    write_findings();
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
    const auto largest = std::ranges::max_element(report_.processes, {}, peak_of);
    for (const Process& process : report_.processes) {
      if (shown++ == most_processes && !options_.verbose) {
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
      if (peak_of(process) != 0) write_peak(*process.peak, &process == &*largest);
    }
  }

  // Without --verbose, only the process with the highest peak gets lines, and only its largest.
  void write_peak(const Peak& peak, bool is_highest) {
    const std::vector<Holder> holders = holders_by_line(peak.paths);
    const std::ptrdiff_t most = peak.bytes < 1U << 20U ? 1 : 3;
    const std::ptrdiff_t large = std::ranges::count_if(
        holders, [&](const Holder& holder) { return holder.objects.bytes >= peak.bytes / 10; });
    std::ptrdiff_t shown = is_highest ? std::clamp<std::ptrdiff_t>(large, 1, most) : 0;
    if (options_.verbose || holders.empty()) shown = std::ssize(holders);
    const std::string total = byte_size(peak.bytes);
    if (shown == 1) {
      const bool is_nearly_all = byte_size(holders.front().objects.bytes) == total;
      return row("peak",
                 (is_nearly_all ? "" : total + ", of which ") + describe(holders.front(), *this));
    }
    row("peak", total + (shown == 0 ? "" : ", of which"));
    for (const Holder& holder : std::span(holders).first(static_cast<std::size_t>(shown)))
      row("", describe(holder, *this));
  }

  void write_changes(const std::vector<Gain>& changes) {
    constexpr std::size_t most = 20;
    const std::size_t shown = options_.verbose ? changes.size() : std::min(changes.size(), most);
    if (changes.empty()) row("changed", "no line has more or less than in the earlier snapshot");
    for (const Gain& gain : std::span(changes).first(shown)) {
      row(&gain == changes.data() ? "changed" : "",
          paint(describe(gain), strong) + " from " +
              (gain.stack.empty() ? "other lines" : site(gain.stack)));
    }
    if (shown < changes.size())
      row("", paint("and " + counted(changes.size() - shown, "more line"), faint));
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
    if (!state.objects.empty()) row("objects", paint(amounts_of(state.objects)));
    if (state.changes) return write_changes(*state.changes);
    for (const ObjectsFrom& from : state.sites) {
      row(&from == state.sites.data() ? "most" : "",
          paint(amount_of(from.objects)) + " from " + site(from.stack));
    }
  }

  // Returns the findings that it has shown in full.
  std::vector<const Finding*> write_entries(EntryWriter& writer) {
    // CTest counts one defect for each finding, and shows the lines that follow it.
    const bool folds = !options_.verbose && options_.dialect == Dialect::none;
    const bool notes_in_full =
        options_.fail_on == FailOn::note || options_.show_notes || options_.verbose;
    std::vector<const Finding*> in_full;
    bool in_notes = false;
    for (const Entry& entry : folds ? folded_entries(report_) : single_entries(report_)) {
      const Finding& finding = entry.first();
      if (finding.severity != Severity::note || notes_in_full ||
          (needs_rows(finding) && !options_.quiet)) {
        in_notes = false;
        text_ += fmt::format("\n{}{}\n{}", defect_line(finding, report_, options_),
                             title(finding, entry.words), writer.rows_of(entry));
        in_full.insert(in_full.end(), entry.findings.begin(), entry.findings.end());
      } else if (!options_.quiet) {
        if (!std::exchange(in_notes, true)) text_ += '\n';
        text_ += title(finding, entry.words) +
                 (finding.stack.empty() ? "" : "; see " + site(finding.stack)) + '\n';
      }
    }
    return in_full;
  }

  void write_findings() {
    EntryWriter writer(report_, options_, *this);
    std::vector<std::string> hints = hints_for_missing_lines(write_entries(writer));
    if (writer.has_left_out()) hints.emplace_back("--verbose shows every finding, path and frame");
    if (!hints.empty()) text_ += '\n';
    for (const std::string& hint : hints) text_ += paint("hint: " + hint, faint) + '\n';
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

  // Older reports have neither figure.
  [[nodiscard]] std::string peak_and_launches() const {
    const std::vector<Process>& processes = report_.processes;
    if (std::ranges::none_of(processes,
                             [](const Process& process) { return process.peak.has_value(); }))
      return "";
    std::uint64_t launches = 0;
    for (const Process& process : processes) launches += process.launches.value_or(0);
    return fmt::format("; {}peak {}; {} launched", processes.size() > 1 ? "highest " : "",
                       byte_size(peak_of(*std::ranges::max_element(processes, {}, peak_of))),
                       counted(launches, "kernel"));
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
    text_ += fmt::format("{}SUMMARY: clleak: {}; saw {} and {} in {}{}\n",
                         text_.find("\n\n") == std::string::npos ? "" : "\n",
                         paint(verdict, strong | fmt::fg(hue)) + accepted_counts(),
                         counted(objects, "object"), counted(commands, "command"),
                         counted(report_.processes.size(), "process"), peak_and_launches());
  }

  const Report& report_;
  const Options& options_;

  std::string text_;
};

}  // namespace

std::string to_text(const Report& report, const Options& options, const Painter& painter) {
  const bool acceptable = report.verdict == Verdict::clean || report.verdict == Verdict::unaudited;
  if (options.quiet && acceptable && exit_status(report, options) == 0) return {};
  return TextWriter(report, options, painter).write();
}

}  // namespace clleak
