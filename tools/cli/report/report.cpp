#include "tools/cli/report/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>
#include <tuple>

#include "tools/cli/report/kinds.hpp"

namespace clleak {

std::size_t site_index(const Stack& stack) {
  const auto site = std::ranges::find(stack, false, &Frame::binding);
  return site != stack.end() ? static_cast<std::size_t>(site - stack.begin()) : 0;
}

std::string place_key(const Frame& frame) {
  return frame.line > 0 ? fmt::format("{}:{:09}", frame.file, frame.line)
                        : fmt::format("{}+{:016x}", frame.module_path, frame.offset);
}

std::string site_key(const Stack& stack) {
  return stack.empty() ? "" : place_key(stack[site_index(stack)]);
}

std::string path_key(const Stack& stack) {
  std::string key;
  for (const Frame& frame : std::span(stack).subspan(site_index(stack)))
    key += place_key(frame) + '\0';
  return key;
}

Stack shortened(const Stack& stack, std::size_t frames) {
  if (stack.size() <= frames) return stack;
  const auto first = stack.begin() + static_cast<std::ptrdiff_t>(
                                         std::min(site_index(stack), stack.size() - frames));
  return {first, first + static_cast<std::ptrdiff_t>(frames)};
}

const char* name_of(Severity severity) {
  return std::array{"error", "warning", "note"}.at(static_cast<std::size_t>(severity));
}

const char* name_of(Ending ending) {
  return std::array{"exit", "signal", "no-exit-hook", "running"}.at(
      static_cast<std::size_t>(ending));
}

const char* name_of(Verdict verdict) {
  return std::array{"clean", "findings", "incomplete", "unaudited"}.at(
      static_cast<std::size_t>(verdict));
}

void conclude(Report& report, bool audited) {
  // Findings come in the order of their sites, which settles ties.
  std::ranges::stable_sort(report.findings, {}, [](const Finding& finding) {
    return std::tuple(finding.severity, place_of_kind(finding.kind), ~finding.bytes,
                      ~finding.count);
  });
  if (!report.findings.empty() && report.findings.front().severity != Severity::note) {
    report.verdict = Verdict::findings;
  } else if (!audited && !report.lost_records) {
    report.verdict = Verdict::unaudited;
  } else {
    report.verdict = report.gaps.empty() ? Verdict::clean : Verdict::incomplete;
  }
}

bool fails_the_run(Severity severity, FailOn fail_on) {
  switch (fail_on) {
    case FailOn::error: return severity == Severity::error;
    case FailOn::warning: return severity != Severity::note;
    case FailOn::note: return true;
    case FailOn::never: return false;
  }
  return true;
}

int exit_status(const Report& report, const Options& options) {
  const bool failing = std::ranges::any_of(report.findings, [&](const Finding& finding) {
    return fails_the_run(finding.severity, options.fail_on);
  });
  const int for_findings = options.error_exitcode.value_or(status_findings);
  if (failing && for_findings != 0) return for_findings;
  const bool unaudited = report.verdict == Verdict::unaudited && !options.allow_unaudited;
  return unaudited || report.lost_records ? status_clleak_failed : 0;
}

}  // namespace clleak
