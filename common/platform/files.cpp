#include "common/platform/files.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <filesystem>
#include <system_error>

namespace clleak {

std::string error_text(int error) { return std::generic_category().message(error); }

void throw_system_error(const std::string& what, int error) {
  throw std::system_error(error, std::generic_category(), what);
}

bool read_up_to(const UniqueFd& file, std::size_t size, std::string& content) {
  std::array<char, 16384> block{};
  while (content.size() < size) {
    const std::int64_t got =
        read_some(file, std::span(block).first(std::min(block.size(), size - content.size())));
    if (got <= 0) return got == 0;
    // In powers of two, so that it never takes more than a limit that is one too.
    content.reserve(std::bit_ceil(content.size() + static_cast<std::size_t>(got)));
    content.append(block.data(), static_cast<std::size_t>(got));
  }
  return true;
}

std::string read_file(const std::string& path) {
  std::string content;
  read_up_to(open_file(path, OpenFor::streaming), most_bytes_read, content);
  return content;
}

std::vector<std::string> entries_of(const std::string& folder) {
  std::vector<std::string> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; entry != end;
       entry.increment(error)) {
    entries.push_back(entry->path().generic_string());
  }
  std::sort(entries.begin(), entries.end());
  return entries;
}

std::string working_folder() {
  std::error_code ignored;
  return std::filesystem::current_path(ignored).generic_string();
}

}  // namespace clleak
