#include "common/platform/own_memory.hpp"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace clleak {
namespace {

// A futex call compares a word before it wakes anyone, and this one wakes nobody. It needs no
// descriptor and reaches a device's memory too, but it takes only whole, aligned words.
Comparison compare_word_by_word(std::uintptr_t address, std::span<const std::byte> expected) {
  std::uint32_t word = 0;
  for (std::size_t at = -address % sizeof word; at + sizeof word <= expected.size();
       at += sizeof word) {
    std::memcpy(&word, &expected[at], sizeof word);
    if (::syscall(SYS_futex, address + at, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, &word, word) >= 0)
      continue;
    if (errno == EAGAIN) return Comparison::changed;
    if (errno == EFAULT) return Comparison::gone;
  }
  return Comparison::same;
}

}  // namespace

// The kernel reads the signal set before it rejects the operation, so the error shows if it could.
bool is_readable_word(std::uintptr_t address) {
  constexpr int no_such_operation = ~0;
  constexpr std::size_t kernel_set_bytes = 8;
  return address != 0 &&
         ::syscall(SYS_rt_sigprocmask, no_such_operation, address, nullptr, kernel_set_bytes) !=
             0 &&
         errno != EFAULT;
}

// The calls are raw, since the C library's are cancellation points.
bool KernelReader::copy(AddressRange range) {
  if (memory_file_ == not_open) {
    memory_file_ = static_cast<int>(
        ::syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/mem", O_RDONLY | O_CLOEXEC));
  }
  const bool is_whole =
      memory_file_ >= 0 && ::syscall(SYS_pread64, memory_file_, copy_.data(), range.bytes(),
                                     range.start) == static_cast<long>(range.bytes());
  copied_ = is_whole ? range : AddressRange{};
  return is_whole;
}

Comparison KernelReader::compare(std::uintptr_t address, std::span<const std::byte> expected) {
  const AddressRange wanted{address, address + expected.size()};
  if (!copied_.covers(wanted)) {
    // A page that is asked about twice probably has many small sources.
    const std::uintptr_t page = page_of(address);
    const bool is_busy = page_of(copied_.start) == page;
    // The file would also give the content of a page that the program has protected.
    if (!is_busy && !is_readable_word(page)) return Comparison::gone;
    if (!copy(is_busy ? AddressRange{page, page + small_page_bytes} : wanted))
      return compare_word_by_word(address, expected);
  }
  return std::memcmp(&copy_[address - copied_.start], expected.data(), expected.size()) == 0
             ? Comparison::same
             : Comparison::changed;
}

void KernelReader::finish() {
  if (memory_file_ >= 0) ::syscall(SYS_close, memory_file_);
  memory_file_ = not_open;
  copied_ = {};
}

}  // namespace clleak
