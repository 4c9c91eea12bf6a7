#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace clleak {

inline std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

// What follows the last slash, or all of a path that has none.
inline std::string_view file_name_in(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

inline std::string last_part_of(const std::string& path) { return std::string(file_name_in(path)); }

// Whether it starts as C:/ or C:\ does.
inline bool starts_with_drive(std::string_view path) {
  return path.size() > 2 && (path[0] | 0x20) >= 'a' && (path[0] | 0x20) <= 'z' && path[1] == ':' &&
         (path[2] == '/' || path[2] == '\\');
}

// The parts between separators. A separator at the very end starts no further part.
inline std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    parts.emplace_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(parts.back().size() + 1, text.size()));
  }
  return parts;
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace clleak
