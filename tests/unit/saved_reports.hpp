// What clleak report does to saved reports.
#pragma once

#include <vector>

#include "tools/cli/analysis/acceptance.hpp"
#include "tools/cli/analysis/grouping.hpp"
#include "tools/cli/analysis/merge.hpp"

namespace test {

inline clleak::Report merge_of(const std::vector<clleak::Report>& reports,
                               const clleak::Acceptance& acceptance = {}) {
  return acceptance.report_on(
      clleak::merged(clleak::ungrouped(reports.front()), {reports.begin() + 1, reports.end()}));
}

// The same findings, from processes of their own.
inline clleak::Report from_other_processes(clleak::Report report) {
  for (clleak::Process& process : report.processes) process.id += "-other";
  return report;
}

}  // namespace test
