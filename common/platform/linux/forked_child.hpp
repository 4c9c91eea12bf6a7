#pragma once

#include <csignal>

#include "common/platform/child_process.hpp"
#include "common/platform/files.hpp"
#include "common/platform/linux/other_processes.hpp"

namespace clleak {

class ForkedChild : public Child {
 public:
  // Forks and holds the child back, so that its pid is known before the program starts.
  ForkedChild(std::vector<std::string> command, std::vector<std::string> environment);
  ~ForkedChild() override;

  [[nodiscard]] int pid() const override { return pid_; }
  int start() override;
  ChildExit wait(int input, const std::function<void()>& serve) override;
  std::vector<int> wait_for_descendants(int input, const std::function<void()>& serve,
                                        std::chrono::milliseconds longest) override;
  [[nodiscard]] bool was_interrupted() const override { return was_interrupted_; }
  void allow_interruption(std::string message) const override;

 private:
  void wait_for_news(int input, const std::function<void()>& serve, int milliseconds) const;
  std::optional<siginfo_t> take_signal();
  // The program's next change of state, as waitpid gives it. It reaps adopted orphans on the way.
  [[nodiscard]] std::optional<int> take_status() const;
  void pass_on(const siginfo_t& signal) const;

  int pid_ = 0;
  bool reaped_ = false;
  bool was_interrupted_ = false;
  sigset_t original_mask_{};  // the launcher's, before `start` blocked all signals
  // A shell may have started some before it became the launcher, as for `2> >(tee log)`.
  std::vector<int> earlier_children_ = children_of_this_process();
  UniqueFd channel_;
  UniqueFd signals_;  // readable while one is pending
};

}  // namespace clleak
