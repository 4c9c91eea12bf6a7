// CTest counts the defects in a memory checker's log by their wording.
#pragma once

#include <fmt/core.h>

#include <cctype>
#include <map>
#include <string>

#include "tools/cli/report/kinds.hpp"
#include "tools/cli/report/report.hpp"

namespace clleak {

// The one line for CTest to count, or nothing. It has no text from the program, which could pass
// for another defect.
inline std::string defect_line(const Finding& finding, const Report& report,
                               const Options& options) {
  const bool counts = finding.severity != Severity::note || options.fail_on == FailOn::note;
  if (options.dialect == Dialect::none || !counts ||
      place_of_kind(finding.kind) == finding_kinds.size())
    return {};
  if (options.dialect == Dialect::cuda_sanitizer) {
    return fmt::format("========= {}{}\n", static_cast<char>(std::toupper(finding.kind.front())),
                       finding.kind.substr(1));
  }
  const std::map<std::string, std::string> bad_calls = {
      {"over-release", "Invalid free() / delete / delete[] / realloc()"},
      {"wrong-type", "Mismatched free() / delete / delete []"},
      {"use-after-release", "Invalid read of size 8"},
      {"freed-in-use", "Invalid write of size 8"}};
  const bool is_lost = finding.kind == "leak" || finding.kind == "open-mapping";
  return fmt::format(
      "=={}== {}\n", report.processes.empty() ? 0 : report.processes.front().pid,
      bad_calls.contains(finding.kind)
          ? bad_calls.at(finding.kind)
          : fmt::format("{} bytes in {} blocks are {} lost in loss record 1 of 1", finding.bytes,
                        finding.count, is_lost ? "definitely" : "possibly"));
}

}  // namespace clleak
