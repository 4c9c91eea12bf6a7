#pragma once

#include <string>
#include <vector>

#include "tools/cli/model/report.hpp"

namespace clleak {

// What is known of a run besides its ledgers.
struct RunExtras {
  std::vector<std::string> gaps;
  bool lost_records = false;
  // Of the wrappers that ran inside it, with what each of them accepted left out.
  std::vector<Report> inner_reports;

  void add_loss(std::string gap) {
    gaps.push_back(std::move(gap));
    lost_records = true;
  }
};

// Adds the inner reports that the run's folder has, and a gap for each that is missing. Returns
// their files.
std::vector<std::string> read_inner_reports(const std::string& run_folder, RunExtras& extras);

}  // namespace clleak
