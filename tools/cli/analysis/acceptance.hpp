#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/cli/analysis/suppressions.hpp"

namespace clleak {

// What the user accepts: by rules, by a baseline, or with --leaks.
struct Acceptance {
  std::vector<Rule> rules;
  std::string baseline_file;
  std::optional<Report> baseline;
  std::optional<Leaks> leaks;

  // Reads the files. Throws std::runtime_error that names the file and its fault.
  static Acceptance from(const Options& options);

  // Takes the accepted call paths out of the findings, lets leaks absorb their growth, and gives
  // the verdict. It is the same step for a run and for a saved report.
  void apply(Report& report) const;
};

}  // namespace clleak
