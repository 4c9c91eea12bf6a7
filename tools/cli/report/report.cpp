#include "tools/cli/report/report.hpp"

#include <algorithm>
#include <array>

namespace clleak {

std::size_t site_index(const Stack& stack) {
  const auto site = std::ranges::find(stack, false, &Frame::binding);
  return site != stack.end() ? static_cast<std::size_t>(site - stack.begin()) : 0;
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
