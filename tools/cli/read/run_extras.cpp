#include "tools/cli/read/run_extras.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "common/platform/files.hpp"
#include "tools/cli/read/ledger_files.hpp"
#include "tools/cli/read/saved_report.hpp"

namespace clleak {

std::vector<std::string> read_inner_reports(const std::string& run_folder, RunExtras& extras) {
  std::vector<std::string> files = inner_reports_in(run_folder);
  for (const std::string& file : files) {
    const int pid = pid_of_ledger(file);
    if (is_locked(open_file(file, OpenFor::reading))) {
      extras.gaps.push_back(
          fmt::format("process {} is another clleak, which had not made its report yet", pid));
      continue;
    }
    try {
      Report report = read_saved_report(file);
      // That is no different from any other child that uses no OpenCL.
      if (report.verdict != Verdict::unaudited) extras.inner_reports.push_back(std::move(report));
    } catch (const std::runtime_error&) {
      extras.add_loss(fmt::format(
          "process {0} was another clleak, which ended with no report; try: clleak report {0}",
          pid));
    }
  }
  return files;
}

}  // namespace clleak
