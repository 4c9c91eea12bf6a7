#include "common/platform/resident_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <cstdlib>

#include "common/platform/files.hpp"
#include "common/platform/linux/other_processes.hpp"

namespace clleak {
namespace {

ResidentMemory read_statm(const std::string& process) {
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

}  // namespace

ResidentMemory resident_memory(const std::string& process) {
  const ResidentMemory memory = read_statm(process);
  return memory.total != 0 ? memory : read_statm(live_thread_of(process));
}

std::uint64_t resident_bytes(AddressRange range) {
  constexpr std::uint64_t most_windows = 256;
  std::array<unsigned char, 4096> pages;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  const auto page = static_cast<std::uint64_t>(::getpagesize());
  const std::uint64_t window = pages.size() * page;
  const std::uint64_t stride = (range.bytes() / window / most_windows + 1) * window;
  std::uint64_t bytes = 0;
  for (std::uintptr_t start = range.start & -page; start < range.end; start += stride) {
    const std::uint64_t count = (std::min(window, range.end - start) + page - 1) / page;
    if (::mincore(std::bit_cast<void*>(start), count * page, pages.data()) != 0) continue;
    const auto resident = std::count_if(pages.data(), pages.data() + count,
                                        [](unsigned char state) { return (state & 1U) != 0; });
    bytes += static_cast<std::uint64_t>(resident) * page * (stride / window);
  }
  return std::min(bytes, range.bytes());
}

}  // namespace clleak
