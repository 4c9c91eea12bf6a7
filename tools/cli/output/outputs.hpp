#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/cli/model/report.hpp"
#include "tools/cli/output/output_file.hpp"

namespace clleak {

// One line on stderr.
void complain(std::string_view message);

// To stdout. Throws std::system_error.
void print(std::string_view text);

// The files and streams that the options send a report to.
class Outputs {
 public:
  // Opens the files. One that cannot be used is left out, and is in `problems`.
  Outputs(const Options& options, int pid);

  [[nodiscard]] const std::vector<std::string>& problems() const { return problems_; }

  // Empties the files.
  void clear();

  // Says the problems and writes the report; text that cannot go to its file goes to stderr.
  // Returns clleak's part of the exit status.
  int deliver(const Report& report);
  // Whether the report has reached all its files, or stderr if it has none.
  [[nodiscard]] bool has_delivered() const { return has_delivered_; }

 private:
  struct Output {
    const char* option;
    std::string Options::*pattern;
    std::function<std::string(const Report&, const OutputFile&)> render;
    std::optional<OutputFile> file{};
  };

  void open(Output& output, int pid);
  template <class Work>
  void attempt(Output& output, Work work);
  [[nodiscard]] std::string text(const Report& report, bool to_terminal) const;

  const Options& options_;
  std::array<Output, 5> outputs_;  // the text is last
  std::vector<std::string> problems_;
  bool has_delivered_ = false;
};

}  // namespace clleak
