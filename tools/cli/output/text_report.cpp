#include "tools/cli/output/text_report.hpp"

#include <fmt/color.h>

#include <algorithm>
#include <utility>

#include "tools/cli/findings/explanation.hpp"
#include "tools/cli/findings/phrases.hpp"
#include "tools/cli/output/ctest_dialect.hpp"
#include "tools/cli/output/hints.hpp"
#include "tools/cli/output/text_entry.hpp"
#include "tools/cli/output/text_processes.hpp"

namespace clleak {
namespace {

class TextWriter : public TextBuilder {
 public:
  using TextBuilder::TextBuilder;

  std::string write() {
    text_ = describe_processes(report_, options_, *this);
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
          (traits_of(finding.kind).needs_rows(finding) && !options_.quiet)) {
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
    for (const std::string& gap : report_.gaps)
      text_ += fmt::format("{} {}\n", paint("gap:", style_of(Severity::warning)), paint(gap));
    if (report_.verdict != Verdict::unaudited) return;
    add("why", "The program may have fallen back to other code, or found no device (try clinfo).");
    add("", "If it has a loader of its own, try --preload; clleak doctor PROGRAM says more.");
    if (!options_.allow_unaudited)
      add("fix", "If this run needs no OpenCL, pass --allow-unaudited.");
  }

  // A saved report may have neither figure.
  [[nodiscard]] std::string peak_and_launches() const {
    const std::vector<Process>& processes = report_.processes;
    if (std::ranges::none_of(processes,
                             [](const Process& process) { return process.peak.has_value(); }))
      return "";
    std::uint64_t launches = 0;
    for (const Process& process : processes) launches += process.launches.value_or(0);
    return fmt::format(
        "; {}peak {}; {} launched", processes.size() > 1 ? "highest " : "",
        byte_size(std::ranges::max_element(processes, {}, &Process::peak_bytes)->peak_bytes()),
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
};

}  // namespace

std::string to_text(const Report& report, const Options& options, const Painter& painter) {
  const bool acceptable = report.verdict == Verdict::clean || report.verdict == Verdict::unaudited;
  if (options.quiet && acceptable && exit_status(report, options) == 0) return {};
  return TextWriter(report, options, painter).write();
}

}  // namespace clleak
