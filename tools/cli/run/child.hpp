#pragma once

#include <sys/types.h>

#include <csignal>
#include <functional>
#include <string>
#include <vector>

#include "clleak/shared/posix.hpp"

namespace clleak {

// The program's process. It inherits the wrapper's descriptors, process group and signal state.
class Child {
 public:
  // Forks and holds the child back, so that its pid is known before the program starts.
  Child(std::vector<std::string> command, std::vector<std::string> environment);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  [[nodiscard]] pid_t pid() const { return pid_; }

  // Returns 0, or the errno value that says why the program could not be run.
  int start();

  // Passes signals on until the program ends, and calls `on_input` whenever `input` is readable.
  // Returns the program's status as waitpid gives it.
  int wait(int input, const std::function<void()>& on_input);

 private:
  void pass_on(const siginfo_t& signal) const;

  pid_t pid_ = 0;
  bool reaped_ = false;
  UniqueFd channel_;
  UniqueFd signals_;  // readable while one is pending
};

}  // namespace clleak
