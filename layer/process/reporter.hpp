#pragma once

#include <optional>
#include <string>
#include <vector>

namespace clleak::layer {

// Runs `clleak report` for a process that has no wrapper to do it.
class Reporter {
 public:
  // Notes where the executable is and the working folder, before the program can change either.
  Reporter();

  [[nodiscard]] const std::string& executable() const { return executable_; }

  // The command's exit status, or nothing if it could not run to its end. Call it only when the
  // process is about to end.
  [[nodiscard]] std::optional<int> run(const std::vector<std::string>& arguments) const;

 private:
  std::string executable_;
  std::string working_folder_;
};

}  // namespace clleak::layer
