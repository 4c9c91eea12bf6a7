#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "common/platform/files.hpp"
#include "common/text/strings.hpp"

namespace clleak {

// Reads each source file once.
class SourceLines {
 public:
  // Empty if the file has been edited since `read_at`, when it was compiled or loaded.
  std::string at(const std::string& path, int line, std::filesystem::file_time_type read_at) {
    constexpr std::size_t longest = 200;
    if (line <= 0) return {};
    const auto [entry, is_new] = files_.try_emplace(path);
    File& file = entry->second;
    std::error_code ignored;
    // Anything but a regular file has the largest size of all.
    if (is_new && std::filesystem::file_size(path, ignored) <= most_bytes_read)
      file = {split(read_file(path), '\n'), std::filesystem::last_write_time(path, ignored)};
    if (line > std::ssize(file.lines) || file.changed > read_at) return {};
    std::string text(trimmed(file.lines[static_cast<std::size_t>(line) - 1]).substr(0, longest));
    std::replace(text.begin(), text.end(), '\t', ' ');
    return text;
  }

 private:
  struct File {
    std::vector<std::string> lines;
    std::filesystem::file_time_type changed;
  };

  std::map<std::string, File> files_;
};

}  // namespace clleak
