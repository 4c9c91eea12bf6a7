#include "tools/cli/model/report.hpp"

#include <algorithm>

namespace clleak {

std::string RunFacts::program_of(const Evidence& evidence) const {
  return evidence.processes.empty() ? "" : processes[evidence.processes.front()].program();
}

std::map<Disposition, std::vector<Finding>*> Report::lists() {
  std::map<Disposition, std::vector<Finding>*> all = {
      {Disposition::reported, &findings},
      {Disposition::absorbed, &absorbed},
      {Disposition::suppressed, &suppressed_findings}};
  if (baseline) all[Disposition::known] = &baseline->known;
  return all;
}

bool Report::is_unaudited() const {
  const auto says_so = [](const std::string& gap) { return gap.ends_with(gap_of_no_context); };
  const auto has_objects = [](const Process& process) { return process.objects != 0; };
  return verdict == Verdict::unaudited ||
         (verdict == Verdict::findings && !lost_records && std::ranges::any_of(gaps, says_so) &&
          std::ranges::none_of(processes, has_objects));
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
  const bool unaudited = report.is_unaudited() && !options.allow_unaudited;
  return unaudited || report.lost_records ? status_clleak_failed : 0;
}

}  // namespace clleak
