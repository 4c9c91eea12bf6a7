#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/platform/files.hpp"
#include "common/platform/processes.hpp"

namespace test {

using Words = std::vector<std::string>;
using Environment = std::map<std::string, std::string>;

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

struct Result {
  int status = 0;  // as a shell gives it
  std::string out;
  std::string err;
};

// Tests keep in step with it through its stdin and stdout, never by the clock.
class Subprocess {
 public:
  // `environment` adds to this process's. With `terminal`, it leads a session on that terminal,
  // or on Windows has a console to itself.
  Subprocess(Words command, const Environment& environment, const std::string& folder,
             const std::string& terminal = "");
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  ~Subprocess();

  [[nodiscard]] int pid() const { return pid_; }
  void write(const std::string& text) const;
  // Without its newline; empty at the end of the output.
  [[nodiscard]] std::string read_line() const;

  // Waits for the process alone, and leaves the pipes open for its descendants.
  int wait();
  // Closes its stdin, and waits until it and all that share its stdout have ended.
  Result finish();

 private:
  int pid_ = 0;
  int status_ = -1;
#ifdef _WIN32
  clleak::UniqueFd process_;
  clleak::UniqueFd job_;
  void* watchdog_ = nullptr;
#endif
  clleak::UniqueFd in_;
  clleak::UniqueFd out_;
  clleak::UniqueFd err_;
};

}  // namespace test
