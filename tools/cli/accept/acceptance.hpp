#pragma once

#include <optional>
#include <vector>

#include "tools/cli/accept/causes.hpp"
#include "tools/cli/accept/suppressions.hpp"

namespace clleak {

// The findings that the user has accepted, by rule or by baseline.
class Acceptance {
 public:
  Acceptance() = default;
  // Reads the files. Throws std::runtime_error that names the file and its fault.
  explicit Acceptance(const Options& options);

  // Takes the accepted call paths out of the findings, counts them, and tidies the rest. A finding
  // that loses only some gets the figure "suppressed" or "known". The verdict is left as it was.
  AcceptedPaths apply(Report& report) const;

 private:
  void suppress(Report& report, AcceptedPaths& accepted) const;
  void compare_with_baseline(Report& report, AcceptedPaths& accepted) const;

  std::vector<Rule> rules_;
  std::string baseline_file_;
  std::optional<Report> baseline_;
};

}  // namespace clleak
