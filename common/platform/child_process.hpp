// The program that the launcher starts and waits for.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace clleak {

struct ChildExit {
  int status = 0;             // as a shell would give it
  std::optional<int> signal;  // that killed it, or that stands for its exception
};

// The file that running this command would start, or an empty string.
std::string find_program(const std::string& command);

// The program's process. It shares the launcher's standard streams and terminal, and inherits all
// else that a child would.
class Child {
 public:
  Child() = default;
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  // It kills a program that has not ended.
  virtual ~Child() = default;

  [[nodiscard]] virtual int pid() const = 0;

  // Returns 0, or the errno value that says why the program could not be run.
  virtual int start() = 0;

  // Passes signals on until the program ends. It calls `serve` soon after `input` has a datagram,
  // and at least five times a second.
  virtual ChildExit wait(int input, const std::function<void()>& serve) = 0;

  // Call it next. It waits in the same way for the processes that the program has left behind, up
  // to that time or a request to stop. Returns those still running, or the oldest of each family.
  virtual std::vector<int> wait_for_descendants(int input, const std::function<void()>& serve,
                                                std::chrono::milliseconds longest) = 0;

  // Whether the launcher itself got Ctrl-C during those waits.
  [[nodiscard]] virtual bool was_interrupted() const = 0;

  // Call it last. From now on, a request to stop ends the launcher with that message on stderr. It
  // waits a second first, so that a repeated Ctrl-C does not cost a quick report.
  virtual void allow_interruption(std::string message) const = 0;
};

}  // namespace clleak
