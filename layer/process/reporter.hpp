#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "common/platform/helper_process.hpp"
#include "layer/ledger/ledger_writer.hpp"

namespace clleak::layer {

// Runs `clleak report` for a process that has no launcher to do it.
//
// A signal handler may call exit() inside malloc, so all that needs memory is done beforehand.
class Reporter {
 public:
  // Notes the time, and the executable and working folder before the program can change those.
  Reporter();

  [[nodiscard]] const std::string& executable() const { return executable_; }

  // `ledger` is null if there is none, and then `error` says why.
  void prepare(const std::vector<std::string>& options, const LedgerWriter* ledger, int error);
  [[nodiscard]] const LedgerWriter* ledger() const { return ledger_; }

  // The command's exit status, or nothing if it could not run to its end. Call it only when the
  // process is about to end.
  [[nodiscard]] std::optional<int> run() const;

 private:
  std::string executable_;
  std::string working_folder_;
  std::chrono::nanoseconds started_ = std::chrono::system_clock::now().time_since_epoch();
  const LedgerWriter* ledger_ = nullptr;
  std::optional<UnnoticedCommand> on_file_;
  // For a ledger that has been removed, or that the process has lost the right to read.
  std::optional<UnnoticedCommand> on_copy_;
};

}  // namespace clleak::layer
