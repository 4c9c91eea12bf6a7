#include "common/platform/mappings.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "common/text/strings.hpp"

namespace clleak {

void* map_new_part(const UniqueFd& file, std::uint64_t offset, std::size_t bytes) {
  if (!file) return nullptr;
  // Past this limit the kernel would send the program SIGXFSZ.
  rlimit limit{};
  if (::getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + bytes > limit.rlim_cur) {
    errno = EFBIG;
    return nullptr;
  }
  // With no blocks reserved, a full disk would be a SIGBUS at the first write.
  do {
    errno = ::posix_fallocate(file.get(), static_cast<off_t>(offset), static_cast<off_t>(bytes));
  } while (errno == EINTR);
  if (errno != 0) return nullptr;

  void* part = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(),
                      static_cast<off_t>(offset));
  if (part == MAP_FAILED) return nullptr;
  // A mapping keeps the file's lock, which tells that this process is alive. A child must not.
  ::madvise(part, bytes, MADV_DONTFORK);
  return part;
}

void unmap_part(void* part, std::size_t bytes) { ::munmap(part, bytes); }

std::vector<Mapping> mappings_of(const std::string& process) {
  std::vector<Mapping> mappings;
  for (const std::string& line : split(read_file("/proc/" + process + "/maps"), '\n')) {
    auto& [end, file] = mappings.emplace_back();
    std::from_chars(line.data() + line.find('-') + 1, line.data() + line.size(), end, 16);
    file = line.substr(std::min(line.find('/'), line.size()));
    constexpr std::string_view newline = "\\012";  // the one character that the kernel escapes here
    for (auto at = file.find(newline); at != std::string::npos; at = file.find(newline)) {
      file.replace(at, newline.size(), "\n");
    }
  }
  return mappings;
}

ResidentMemory resident_memory(const std::string& process) {
  std::string pages = read_file("/proc/" + process + "/statm");
  char* rest = pages.data();
  const auto next = [&] {
    return std::strtoull(rest, &rest, 10) * static_cast<std::uint64_t>(::getpagesize());
  };
  next();  // the address space
  const std::uint64_t resident = next();
  const std::uint64_t shared = next();
  return {resident, resident - std::min(resident, shared)};
}

// The kernel reads the signal set before it rejects the operation, so the error tells whether it
// could.
bool is_readable_word(std::uintptr_t address) {
  constexpr int no_such_operation = ~0;
  constexpr std::size_t kernel_set_bytes = 8;
  return address != 0 &&
         ::syscall(SYS_rt_sigprocmask, no_such_operation, address, nullptr, kernel_set_bytes) !=
             0 &&
         errno != EFAULT;
}

}  // namespace clleak
