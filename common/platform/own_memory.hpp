// Reads memory of this process that may be gone. process_vm_readv would be simpler, but sandboxes
// kill for it, and it fails on a device's memory and once the first thread has left.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "common/platform/address_range.hpp"

namespace clleak {

// The smallest page size of any system. What holds for one byte of such a page holds for all.
inline constexpr std::uintptr_t small_page_bytes = 4096;

inline std::uintptr_t page_of(std::uintptr_t address) { return address & -small_page_bytes; }

// Whether the word at this address can be read without a fault. It needs no descriptor.
bool is_readable_word(std::uintptr_t address);

// Copies memory that is known to be readable. memcpy will not do: a sanitizer in the program checks
// its arguments, and would stop the program for a variable that has gone out of scope.
__attribute__((no_sanitize("address", "thread"))) inline void copy_unchecked(
    std::uintptr_t from, std::span<std::byte> to) {
  struct [[gnu::packed, gnu::may_alias]] Word {
    std::uint64_t bits;
  };
  // NOLINTBEGIN(performance-no-int-to-ptr)
  std::size_t done = 0;
  for (; done + sizeof(Word) <= to.size(); done += sizeof(Word))
    reinterpret_cast<Word*>(&to[done])->bits = reinterpret_cast<volatile Word*>(from + done)->bits;
  for (; done < to.size(); ++done) to[done] = *reinterpret_cast<volatile std::byte*>(from + done);
  // NOLINTEND(performance-no-int-to-ptr)
}

enum class Comparison : std::uint8_t { same, changed, gone };

// Compares memory that another thread may unmap at any moment. It cannot crash: on Linux
// the kernel does the reading, and on Windows a fault is caught. The caller provides the lock.
class KernelReader {
 public:
  // The bytes must lie in one page.
  Comparison compare(std::uintptr_t address, std::span<const std::byte> expected);
  // Closes its descriptor, and forgets what it has read. Call it before the program goes on.
  void finish();

 private:
  bool copy(AddressRange range);

  static constexpr int not_open = -2;

  [[maybe_unused]] int memory_file_ = not_open;
  [[maybe_unused]] AddressRange copied_{};
  std::array<std::byte, small_page_bytes> copy_{};
};

}  // namespace clleak
