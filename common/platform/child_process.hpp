// The processes that the CLI starts and waits for.
#pragma once

#include <csignal>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/platform/files.hpp"

namespace clleak {

struct ChildExit {
  int status = 0;
  std::optional<int> signal;  // that killed it
};

// The program's process. It inherits the wrapper's descriptors, process group and signal state.
class Child {
 public:
  // Forks and holds the child back, so that its pid is known before the program starts.
  Child(std::vector<std::string> command, std::vector<std::string> environment);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  [[nodiscard]] int pid() const { return pid_; }

  // Returns 0, or the errno value that says why the program could not be run.
  int start();

  // Passes signals on until the program ends, and calls `on_input` whenever `input` is readable.
  ChildExit wait(int input, const std::function<void()>& on_input);

 private:
  void pass_on(const siginfo_t& signal) const;

  int pid_ = 0;
  bool reaped_ = false;
  UniqueFd channel_;
  UniqueFd signals_;  // readable while one is pending
};

struct TrialResult {
  std::string output;
  std::string failure;  // how it ended; empty if `work` returned
  bool timed_out = false;
};

// Runs `work`, which may crash or hang, in a forked child with that environment. What it writes to
// the descriptor that it gets is kept either way. Throws std::system_error.
TrialResult try_in_child(std::vector<std::string> environment, unsigned seconds_allowed,
                         const std::function<void(int output)>& work);

// What a short command prints on stdout, however it ends. Throws std::system_error.
std::string output_of(std::vector<std::string> command, std::vector<std::string> environment);

}  // namespace clleak
