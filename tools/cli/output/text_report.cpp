#include "tools/cli/output/text_report.hpp"

#include <fmt/color.h>

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "tools/cli/findings/explanation.hpp"
#include "tools/cli/findings/phrases.hpp"
#include "tools/cli/output/ctest_dialect.hpp"
#include "tools/cli/output/entry_rows.hpp"
#include "tools/cli/output/hints.hpp"
#include "tools/cli/output/process_rows.hpp"
#include "tools/cli/output/verdict_words.hpp"

namespace clleak {
namespace {

class TextWriter : Painter {
 public:
  TextWriter(const Report& report, const Options& options, const Painter& painter)
      : Painter(painter), report_(report), options_(options) {}

  std::string write() {
    write_processes();
    write_findings();
    write_acceptance();
    write_gaps();
    text_ +=
        fmt::format("{}SUMMARY: clleak: {}\n", text_.find("\n\n") == std::string::npos ? "" : "\n",
                    summary_of(report_, *this));
    return std::move(text_);
  }

 private:
  // Only the process with the highest peak gets the lines that held it.
  void write_processes() {
    constexpr std::size_t most = 10;
    const std::vector<Process>& processes = report_.processes;
    const std::size_t shown =
        options_.verbose ? processes.size() : std::min(processes.size(), most);
    const auto largest = std::ranges::max_element(processes, {}, &Process::peak_bytes);
    for (const Process& process : std::span(processes).first(shown)) {
      const bool running = process.ended == Ending::running;
      text_ +=
          fmt::format("clleak: {} (pid {}) {}{}\n", paint(shown_command(process)), process.pid,
                      how_it_ended(process),
                      running ? " and references " + counted(process.live_objects, "object") : "");
      text_ += lines(rows_of_process(report_, process, &process == &*largest, options_, *this));
    }
    if (shown < processes.size())
      text_ += fmt::format("clleak: and {} more\n", with_commas(processes.size() - shown));
  }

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
    const bool wants_all_notes =
        options_.fail_on == FailOn::note || options_.show_notes || options_.verbose;
    std::vector<const Finding*> in_full;
    bool in_notes = false;
    const std::vector<Entry> entries = folds ? folded_entries(report_) : single_entries(report_);
    const std::set<const Finding*> long_notes = notes_in_full(entries);
    for (const Entry& entry : entries) {
      const Finding& finding = entry.first();
      if (finding.severity != Severity::note || wants_all_notes ||
          (long_notes.contains(&finding) && !options_.quiet)) {
        in_notes = false;
        text_ += fmt::format("\n{}{}\n{}", defect_line(finding, report_, options_),
                             title(finding, entry.words), lines(writer.rows_of(entry)));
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
    const std::vector<const Finding*> in_full = write_entries(writer);
    std::vector<std::string> hints = hints_for_missing_lines(in_full);
    if (auto hint = hint_for_debugger(in_full, report_)) hints.push_back(std::move(*hint));
    if (!in_full.empty() && in_full.front()->kind.known())
      hints.push_back("for an example and its fix, run: clleak explain " +
                      in_full.front()->kind.name());
    if (writer.has_left_out()) hints.emplace_back("--verbose shows every finding, path and frame");
    if (!hints.empty()) text_ += '\n';
    for (const std::string& hint : hints) text_ += paint("hint: " + hint, faint) + '\n';
  }

  void write_acceptance() {
    const std::vector<Finding>& fixed =
        report_.baseline ? report_.baseline->fixed : std::vector<Finding>();
    if (report_.suppressions.empty() && fixed.empty()) return;
    text_ += '\n';
    for (const RuleUse& use : report_.suppressions) text_ += describe(use, *this) + '\n';
    const std::string label = std::string(name_for_fixed(report_)) + ":";
    for (const Finding& finding : fixed) {
      text_ += paint(label, fmt::fg(fmt::terminal_color::green)) +
               paint(" " + finding.kind.name() + ": " + explain(finding).summary) +
               (finding.stack.empty() ? "" : "; was at " + site(finding.stack)) + '\n';
    }
  }

  void write_gaps() {
    if (report_.gaps.empty() && report_.verdict != Verdict::unaudited) return;
    text_ += '\n';
    for (const std::string& gap : report_.gaps)
      text_ += fmt::format("{} {}\n", paint("gap:", style_of(Severity::warning)), paint(gap));
    text_ += lines(next_steps(report_, options_));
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
