#include "common/platform/mappings.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <cstdlib>

#include "common/text/strings.hpp"

namespace clleak {

std::vector<Mapping> mappings_of(const std::string& process) {
  std::vector<Mapping> mappings;
  for (const std::string& line : split(read_file("/proc/" + process + "/maps"), '\n')) {
    auto& [end, file] = mappings.emplace_back();
    std::from_chars(line.data() + line.find('-') + 1, line.data() + line.size(), end, 16);
    file = line.substr(std::min(line.find('/'), line.size()));
    constexpr std::string_view newline = "\\012";  // the one character that the kernel escapes here
    for (auto at = file.find(newline); at != std::string::npos; at = file.find(newline))
      file.replace(at, newline.size(), "\n");
  }
  return mappings;
}

ResidentMemory resident_memory(const std::string& process) {
  std::array<char, 64> path{};
  static_cast<void>(std::snprintf(path.data(), path.size(), "/proc/%s/statm", process.c_str()));
  std::array<char, 256> pages{};
  read_at(UniqueFd(::open(path.data(), O_RDONLY | O_CLOEXEC)), 0,
          std::as_writable_bytes(std::span(pages).first(pages.size() - 1)));
  char* rest = pages.data();
  const auto next = [&] {
    return std::strtoull(rest, &rest, 10) * static_cast<std::uint64_t>(::getpagesize());
  };
  next();  // the address space
  const std::uint64_t resident = next();
  const std::uint64_t shared = next();
  return {resident, resident - std::min(resident, shared)};
}

// The kernel reads the signal set before it rejects the operation, so the error shows if it could.
bool is_readable_word(std::uintptr_t address) {
  constexpr int no_such_operation = ~0;
  constexpr std::size_t kernel_set_bytes = 8;
  return address != 0 &&
         ::syscall(SYS_rt_sigprocmask, no_such_operation, address, nullptr, kernel_set_bytes) !=
             0 &&
         errno != EFAULT;
}

}  // namespace clleak
