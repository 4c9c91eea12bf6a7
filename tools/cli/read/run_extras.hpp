#pragma once

#include <string>
#include <vector>

#include "tools/cli/model/report.hpp"

namespace clleak {

// What is known of a run besides its ledgers.
struct RunExtras : Gaps {
  // Of the launchers that ran inside it, with what each of them accepted left out.
  std::vector<Report> inner_reports;
};

// Adds the inner reports in the run's folder, and a gap for each missing one. Returns their files.
std::vector<std::string> read_inner_reports(const std::string& run_folder, RunExtras& extras);

}  // namespace clleak
