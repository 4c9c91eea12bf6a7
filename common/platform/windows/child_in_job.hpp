#pragma once

#include "common/platform/child_process.hpp"
#include "common/platform/windows/starting.hpp"

namespace clleak {

// A job holds the program and all its descendants, even those whose parents have gone.
class ChildInJob : public Child {
 public:
  ChildInJob(const std::vector<std::string>& command, std::vector<std::string> environment);

  // It is empty if the program cannot be run.
  [[nodiscard]] const SuspendedProcess& suspended() const { return child_; }

  [[nodiscard]] int pid() const override { return child_.pid; }
  int start() override;
  ChildExit wait(int input, const std::function<void()>& serve) override;
  std::vector<int> wait_for_descendants(int input, const std::function<void()>& serve,
                                        std::chrono::milliseconds longest) override;
  [[nodiscard]] bool was_interrupted() const override;
  void allow_interruption(std::string message) const override;

 private:
  void set_limits(DWORD flags) const;
  [[nodiscard]] std::vector<int> survivors() const;

  UniqueFd job_;
  SuspendedProcess child_;
  int error_ = 0;
};

}  // namespace clleak
