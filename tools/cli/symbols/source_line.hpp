#pragma once

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>

#include "clleak/shared/text.hpp"

namespace clleak {

// Empty if the file has been edited since `read_at`, when it was compiled or loaded.
inline std::string source_line(const std::string& file, int line,
                               std::filesystem::file_time_type read_at) {
  constexpr std::size_t longest = 200;
  std::error_code ignored;
  if (line <= 0 || !std::filesystem::is_regular_file(file, ignored) ||
      std::filesystem::last_write_time(file, ignored) > read_at) {
    return {};
  }
  std::ifstream source(file);
  std::string text;
  for (int number = 1; number <= line; ++number) {
    if (!std::getline(source, text)) return {};
  }
  std::replace(text.begin(), text.end(), '\t', ' ');
  return std::string(trimmed(text).substr(0, longest));
}

}  // namespace clleak
