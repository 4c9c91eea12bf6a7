// The processes that the CLI starts and waits for.
#pragma once

#include <chrono>
#include <csignal>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/platform/files.hpp"
#include "common/platform/processes.hpp"

namespace clleak {

struct ChildExit {
  int status = 0;
  std::optional<int> signal;  // that killed it
};

// The program's process. It inherits the launcher's descriptors, process group and signal state.
class Child {
 public:
  // Forks and holds the child back, so that its pid is known before the program starts.
  Child(std::vector<std::string> command, std::vector<std::string> environment);
  ~Child();

  [[nodiscard]] int pid() const { return pid_; }

  // Returns 0, or the errno value that says why the program could not be run.
  int start();

  // Passes signals on until the program ends. It calls `serve` whenever `input` is readable, and at
  // least five times a second.
  ChildExit wait(int input, const std::function<void()>& serve);

  // Call it next. It waits in the same way for the processes that the program has left behind, up
  // to that time or a request to stop. Returns those still running, without their own children.
  std::vector<int> wait_for_descendants(int input, const std::function<void()>& serve,
                                        std::chrono::milliseconds longest);

  // Whether the launcher itself got SIGINT during those waits.
  [[nodiscard]] bool was_interrupted() const { return was_interrupted_; }
  // The launcher's mask before `start` blocked all signals.
  [[nodiscard]] const sigset_t& original_mask() const { return original_mask_; }

 private:
  void wait_for_news(int input, const std::function<void()>& serve, int milliseconds) const;
  std::optional<siginfo_t> take_signal();
  // The program's next change of state, as waitpid gives it. It reaps adopted orphans on the way.
  [[nodiscard]] std::optional<int> take_status() const;
  void pass_on(const siginfo_t& signal) const;

  int pid_ = 0;
  bool reaped_ = false;
  bool was_interrupted_ = false;
  sigset_t original_mask_{};
  // A shell may have started some before it became the launcher, as for `2> >(tee log)`.
  std::vector<int> earlier_children_ = children_of_this_process();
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
