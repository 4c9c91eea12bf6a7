#include "tools/cli/symbols/perf_map.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "common/platform/files.hpp"
#include "common/text/strings.hpp"

namespace clleak {
namespace {

// The JVM writes 0x before its numbers, and others do not.
bool take_hexadecimal(std::string_view& line, std::uint64_t& number) {
  if (line.starts_with("0x")) line.remove_prefix(2);
  const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), number, 16);
  line = trimmed(line.substr(static_cast<std::size_t>(end - line.data())));
  return error == std::errc();
}

}  // namespace

PerfMap PerfMap::of_process(int pid) {
  const std::string path = "/tmp/perf-" + std::to_string(pid) + ".map";
  std::error_code ignored;
  // Anything but a regular file has the largest size of all.
  return PerfMap(std::filesystem::file_size(path, ignored) <= most_bytes_read ? read_file(path)
                                                                              : "");
}

PerfMap::PerfMap(std::string_view text) {
  constexpr std::size_t longest_name = 1000;
  for (const std::string& whole : split(text, '\n')) {
    std::string_view line = trimmed(whole);
    Code code;
    if (!take_hexadecimal(line, code.start) || !take_hexadecimal(line, code.size)) continue;
    code.name = line.substr(0, longest_name);
    code_.push_back(std::move(code));
  }
}

// Where code has been replaced, the last line is the newest.
std::string PerfMap::name_at(std::uint64_t address) const {
  const auto found = std::find_if(code_.rbegin(), code_.rend(), [&](const Code& code) {
    return address >= code.start && address - code.start < code.size;
  });
  return found != code_.rend() ? found->name : "";
}

}  // namespace clleak
