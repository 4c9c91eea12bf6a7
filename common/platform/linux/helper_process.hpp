// Short-lived processes that the program does not notice. Running one does not use malloc, so a
// signal handler may.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/platform/callback.hpp"

namespace clleak {

// Runs `work` in a process that shares this one's memory, but has its own descriptors, working
// folder and signal handlers. The calling thread waits. The program gets no SIGCHLD, its wait()
// calls never see the helper, and its fork handlers do not run. The helper has a few descriptors
// free even if the program has none. `work` must not throw.
//
// Where the system refuses such a process, the helper is an ordinary child, which the program can
// notice. Under qemu-user and Valgrind it has memory of its own. Failing that, `work` is not run.
void run_in_helper_process(Callback work);

// A command that runs in `folder`, from such a helper.
class UnnoticedCommand {
 public:
  UnnoticedCommand(std::vector<std::string> words, std::vector<std::string> environment,
                   std::string folder);
  UnnoticedCommand(const UnnoticedCommand&) = delete;
  UnnoticedCommand& operator=(const UnnoticedCommand&) = delete;

  // Returns its exit status, or nothing if it could not run to its end. The helper first calls
  // `prepare`. A signal that would have ended the program still does so meanwhile.
  [[nodiscard]] std::optional<int> run(Callback prepare) const;

 private:
  std::vector<std::string> words_;
  std::vector<std::string> environment_;
  std::string folder_;
  std::vector<char*> word_array_;
  std::vector<char*> environment_array_;
};

}  // namespace clleak
