#include "tools/cli/output/verdict_words.hpp"

#include <fmt/color.h>

#include <algorithm>

#include "common/text/printable.hpp"
#include "tools/cli/findings/phrases.hpp"

namespace clleak {
namespace {

std::string accepted_counts_of(const Report& report) {
  std::string text;
  if (report.suppressed > 0) text += "; " + with_commas(report.suppressed) + " suppressed";
  if (report.baseline)
    text += fmt::format("; {} known from the baseline", with_commas(report.baseline->known.size()));
  std::uint64_t ignored = 0;
  for (const Process& process : report.processes) ignored += process.ignored_objects;
  return ignored > 0 ? text + "; " + counted(ignored, "live object") + " ignored" : text;
}

// A saved report may have neither figure.
std::string peak_and_launches(const std::vector<Process>& processes) {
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

}  // namespace

std::set<const Finding*> notes_in_full(const std::vector<Entry>& entries) {
  const bool has_only_notes = std::ranges::all_of(entries, [](const Entry& entry) {
    return std::ranges::all_of(
        entry.findings, [](const Finding* finding) { return finding->severity == Severity::note; });
  });
  std::set<const Finding*> notes;
  for (const Entry& entry : entries) {
    const Traits kind = traits_of(entry.first().kind);
    if (kind.needs_rows(entry.first()) || (has_only_notes && kind.explains_memory))
      notes.insert(&entry.first());
  }
  return notes;
}

// A run that was cut short proves nothing about what it did not reach.
const char* name_for_fixed(const Report& report) {
  return report.gaps.empty() ? "fixed" : "not seen";
}

std::string describe(const RuleUse& use, const Painter& painter) {
  return (use.hits == 0 ? painter.paint("unused rule:", style_of(Severity::note))
                        : "suppressed " + with_commas(use.hits) + "x:") +
         painter.paint(fmt::format(" {} ({}:{})", use.rule, use.file, use.line));
}

std::vector<LabelledRow> next_steps(const Report& report, const Options& options) {
  if (report.verdict != Verdict::unaudited) return {};
  std::set<std::string> failures;
  for (const Process& process : report.processes) {
    if (!process.failed_search.empty()) failures.insert(process.failed_search);
  }
  std::vector<LabelledRow> rows;
  rows.reserve(failures.size());
  for (const std::string& failure : failures)
    rows.push_back({Label::cause, printable(failure) + "."});
  if (rows.empty()) {
    rows = {{Label::cause,
             "The program may have fallen back to other code, or found no device (try clinfo)."},
            {Label::cause,
             "If it has a loader of its own, try --preload; clleak doctor PROGRAM says more."}};
  } else {
    rows.push_back(
        {Label::fix, "To see the drivers and devices that it gets, run: clleak doctor PROGRAM"});
  }
  if (!options.allow_unaudited)
    rows.push_back({Label::fix, "If this run needs no OpenCL, pass --allow-unaudited."});
  return rows;
}

std::string summary_of(const Report& report, const Painter& painter) {
  std::string verdict(name_of(report.verdict));
  std::vector<std::string> severities;
  for (const Severity severity : {Severity::error, Severity::warning, Severity::note}) {
    const auto count = std::ranges::count(report.findings, severity, &Finding::severity);
    if (count > 0)
      severities.push_back(counted(static_cast<std::uint64_t>(count), name_of(severity)));
  }
  if (!severities.empty()) verdict += " (" + listed(severities) + ")";

  std::uint64_t objects = 0;
  std::uint64_t commands = 0;
  for (const Process& process : report.processes) {
    objects += process.objects;
    commands += process.commands;
  }
  const bool clean = report.verdict == Verdict::clean;
  const auto hue = clean ? fmt::terminal_color::green : fmt::terminal_color::red;
  return fmt::format("{}; saw {} and {} in {}{}",
                     painter.paint(verdict, strong | fmt::fg(hue)) + accepted_counts_of(report),
                     counted(objects, "object"), counted(commands, "command"),
                     counted(report.processes.size(), "process"),
                     peak_and_launches(report.processes));
}

}  // namespace clleak
