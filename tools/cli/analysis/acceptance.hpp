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
  std::optional<Draft> baseline;
  std::optional<Leaks> leaks;

  // Reads the files. Throws std::runtime_error that names the file and its fault.
  static Acceptance from(const Options& options);

  // Decides the disposition of each part, and makes the report. It is the same step for a run and
  // for a saved report.
  [[nodiscard]] Report report_on(Draft draft) const;
};

// Drops the baseline together with what it knows, so that no other baseline brings that back.
void accept_known_for_good(Draft& draft);

}  // namespace clleak
