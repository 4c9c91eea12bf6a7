#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "common/platform/files.hpp"
#include "common/platform/terminal.hpp"

namespace clleak {

// Replaces %p with the pid, %h with the host's name and %% with %.
std::string expand_file_pattern(std::string_view pattern, int pid);

using WallTime = std::chrono::system_clock::time_point;

// A file that a report will go to. Its methods throw std::system_error that names it.
class OutputFile {
 public:
  // Opens it at once, to fail early. What it holds stays until `clear`, and a file that was made
  // here and never cleared is removed again.
  explicit OutputFile(std::string path);
  ~OutputFile();

  // Empties it, so that an old report cannot pass for this run's.
  void clear();
  // `render` gets what other processes have written there since that time, and must keep it.
  void write(std::optional<WallTime> shared_since,
             const std::function<std::string(std::string_view others)>& render);
  // For a file whose content must not be lost if the writing fails.
  void replace(std::string_view content) {
    file_.reset();  // Windows replaces no file that is open
    replace_content(path_, content);
  }

  [[nodiscard]] bool shows_color() const { return clleak::shows_color(file_.get()); }
  // Whether writing one would destroy the other.
  [[nodiscard]] bool collides_with(const OutputFile& other) const;

 private:
  [[noreturn]] void fail() const;

  std::string path_;
  UniqueFd file_;
  bool is_stream_ = false;  // a pipe, a device, or the file that stdout or stderr goes to
  bool remove_if_unused_ = false;
};

}  // namespace clleak
