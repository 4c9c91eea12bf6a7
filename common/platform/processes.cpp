#include "common/platform/processes.hpp"

#include <algorithm>
#include <charconv>

namespace clleak {

std::optional<int> as_pid(const std::string& word) {
  int pid = 0;
  const char* end = word.data() + word.size();
  const auto parsed = std::from_chars(word.data(), end, pid);
  if (parsed.ec != std::errc() || parsed.ptr != end) return {};
  return pid;
}

std::vector<std::string> environment_without(std::initializer_list<std::string_view> names) {
  std::vector<std::string> entries = whole_environment();
  std::erase_if(entries, [&](const std::string& entry) {
    return std::ranges::any_of(names, [&](auto name) { return sets_variable(entry, name); });
  });
  return entries;
}

}  // namespace clleak
