// CTest counts the defects in a memory checker's log by their wording.
#pragma once

#include <fmt/format.h>

#include <cctype>
#include <string>

#include "tools/cli/model/report.hpp"

namespace clleak {

inline std::string in_valgrinds_words(MemcheckError error, const Finding& finding) {
  switch (error) {
    case MemcheckError::invalid_free: return "Invalid free() / delete / delete[] / realloc()";
    case MemcheckError::mismatched_free: return "Mismatched free() / delete / delete []";
    case MemcheckError::invalid_read: return "Invalid read of size 8";
    case MemcheckError::invalid_write: return "Invalid write of size 8";
    default:
      return fmt::format("{} bytes in {} blocks are {} lost in loss record 1 of 1", finding.bytes,
                         finding.count,
                         error == MemcheckError::definitely_lost ? "definitely" : "possibly");
  }
}

// The one line for CTest to count, or nothing. It has no text from the program, which could pass
// for another defect.
inline std::string defect_line(const Finding& finding, const Report& report,
                               const Options& options) {
  const bool counts = finding.severity != Severity::note || options.fail_on == FailOn::note;
  if (options.dialect == Dialect::none || !counts || !finding.kind.known()) return {};
  const KindRow& kind = row_of(*finding.kind.known());
  if (options.dialect == Dialect::cuda_sanitizer) {
    return fmt::format("========= {}{}\n", static_cast<char>(std::toupper(kind.name.front())),
                       kind.name.substr(1));
  }
  return fmt::format("=={}== {}\n", report.processes.empty() ? 0 : report.processes.front().pid,
                     in_valgrinds_words(kind.memcheck_error, finding));
}

}  // namespace clleak
