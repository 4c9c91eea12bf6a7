// What clleak report does to saved reports.
#pragma once

#include <algorithm>
#include <vector>

#include "tools/cli/analysis/acceptance.hpp"
#include "tools/cli/analysis/grouping.hpp"
#include "tools/cli/analysis/merge.hpp"

namespace test {

inline clleak::Report merge_of(const std::vector<clleak::Report>& reports,
                               const clleak::Acceptance& acceptance = {}) {
  std::vector<clleak::Draft> drafts(reports.size());
  std::ranges::transform(reports, drafts.begin(), clleak::ungrouped);
  return acceptance.report_on(clleak::merged(std::move(drafts)));
}

// The same findings, from processes of their own.
inline clleak::Report from_other_processes(clleak::Report report) {
  for (clleak::Process& process : report.processes) process.id += "-other";
  return report;
}

}  // namespace test
