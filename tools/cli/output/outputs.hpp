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

// A file that a command reads, and that no output may therefore destroy.
struct Input {
  std::string role;  // as a message names it
  std::string path;
  bool is_in_report = false;  // the new report has all of it, so the JSON may take its place
};

// The files and streams that the options send a report to.
class Outputs {
 public:
  // Opens the files. One that cannot be used is left out, and is in `problems`. The files that the
  // options name need not be among the inputs.
  Outputs(const Options& options, int pid, std::vector<Input> inputs);

  [[nodiscard]] const std::vector<std::string>& problems() const { return problems_; }
  // The first of those that is about an output which is also an input. Empty if there is none.
  [[nodiscard]] const std::string& refusal() const { return refusal_; }

  [[nodiscard]] bool has_files() const;

  // Empties the files.
  void clear();

  // Says the problems and writes the report; text that cannot go to its file goes to stderr. What
  // other processes have written to a file since that time is kept. Returns the exit status. The
  // launcher gives the program's, which comes before clleak's own.
  int deliver(const Report& report, std::optional<WallTime> shared_since,
              std::optional<int> programs_status = {});
  // Whether the report has reached all its files, or stderr if it has none.
  [[nodiscard]] bool has_delivered() const { return has_delivered_; }

 private:
  struct Output {
    const char* option;
    std::string Options::*pattern;
    std::function<std::string(const Report&, std::string_view others)> render;
    std::optional<OutputFile> file{};
    bool replaces_input = false;
  };

  void open(Output& output, int pid);
  template <class Work>
  void attempt(Output& output, Work work);
  [[nodiscard]] std::string text(const Report& report, bool to_terminal) const;
  [[nodiscard]] int status_for(const Report& report) const;

  const Options& options_;
  std::vector<Input> inputs_;
  std::array<Output, 5> outputs_;  // the text is last
  std::vector<std::string> problems_;
  std::string refusal_;
  std::optional<int> programs_status_;
  bool has_delivered_ = false;
};

}  // namespace clleak
