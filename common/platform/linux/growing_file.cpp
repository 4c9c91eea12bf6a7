#include "common/platform/growing_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <utility>

#include "common/platform/files.hpp"
#include "common/platform/sandbox.hpp"
#include "common/platform/threads.hpp"

namespace clleak {
namespace {

std::size_t page_bytes() { return static_cast<std::size_t>(::getpagesize()); }

// Past it, the kernel would send the program SIGXFSZ.
std::uint64_t largest_file() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  ::getrlimit(RLIMIT_FSIZE, &limit);
  return limit.rlim_cur;
}

// On a full disk, our own first write to a page would be a SIGBUS. So the kernel makes that write,
// as the result of a harmless call, and fails with an error instead.
bool reserve_blocks(std::span<std::byte> part) {
  constexpr std::size_t kernel_set_bytes = 8;
  for (std::size_t offset = 0; offset < part.size(); offset += page_bytes()) {
    if (::syscall(SYS_rt_sigprocmask, SIG_BLOCK, nullptr, &part[offset], kernel_set_bytes) != 0) {
      errno = ENOSPC;
      return false;
    }
    std::memset(&part[offset], 0, kernel_set_bytes);
  }
  return true;
}

// Most of the first part is never used. Reserving it in either of these ways keeps it out of the
// process's memory.
bool reserve_start(const UniqueFd& file, std::size_t bytes) {
  if (was_sandboxed()) {
    static constexpr std::array<char, 4096> zeros{};
    for (std::size_t done = 0; done < bytes; done += zeros.size()) {
      if (!write_all(file.get(), {zeros.data(), zeros.size()})) return false;
    }
    return true;
  }
  do {
    errno = ::posix_fallocate(file.get(), 0, static_cast<off_t>(bytes));
  } while (errno == EINTR);
  return errno == 0;
}

// truncate needs no descriptor, but a sandbox may kill for it.
bool lengthen(const std::string& path, std::uint64_t size) {
  if (!is_sandboxed()) return ::truncate(path.c_str(), static_cast<off_t>(size)) == 0;
  const NoCancellation no_cancellation;
  const UniqueFd file = open_file(path, OpenFor::updating);
  return file && ::lseek(file.get(), static_cast<off_t>(size - 1), SEEK_SET) >= 0 &&
         write_all(file.get(), std::string(1, '\0'));
}

// `size` is the file's, before and after.
bool extend_to(const std::string& path, std::uint64_t& size, std::uint64_t needed) {
  // The file is kept this much longer than its parts, which takes no disk space. A process that can
  // no longer reach it by name, as after dropping root, can still grow into that.
  constexpr std::uint64_t headroom = std::uint64_t{8} << 20;
  const std::uint64_t wanted = std::min(needed + headroom, largest_file());
  errno = EFBIG;
  if (wanted > size && lengthen(path, wanted)) size = wanted;
  return size >= needed;
}

}  // namespace

GrowingFile::GrowingFile(std::string path, std::size_t first_bytes) : path_(std::move(path)) {
  int error = 0;
  run_with_own_descriptors([&] { error = create(first_bytes) ? 0 : errno; });
  if (error == 0) return;
  if (error != EEXIST) remove_file(path_);
  throw_system_error(path_, error);
}

GrowingFile::~GrowingFile() {
  unmap_part(first_part_.data(), first_part_.size());
  unmap_part(way_to_more_, page_bytes());
}

bool GrowingFile::create(std::size_t bytes) {
  const UniqueFd file = open_file(path_, OpenFor::creating);
  if (!file) return false;
  lock_file(file);
  if (!extend_to(path_, size_, bytes)) return false;
  if (!reserve_start(file, bytes)) return false;

  const std::size_t length = bytes + page_bytes();
  void* mapped = ::mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (mapped == MAP_FAILED) return false;  // NOLINT(performance-no-int-to-ptr)
  // A mapping keeps the file's lock, which tells that this process is alive. A child must not.
  ::madvise(mapped, length, MADV_DONTFORK);
  // Otherwise the kernel reads ahead, and maps the unused pages around each one that is used.
  ::madvise(mapped, bytes, MADV_RANDOM);
  first_part_ = {static_cast<std::byte*>(mapped), bytes};
  way_to_more_ = first_part_.data() + bytes;
  used_ = bytes;
  return true;
}

std::byte* GrowingFile::add_part(std::size_t bytes) {
  if (!extend_to(path_, size_, used_ + bytes)) return nullptr;
  void* mapped = ::mremap(way_to_more_, page_bytes(), bytes + page_bytes(), MREMAP_MAYMOVE);
  if (mapped == MAP_FAILED) return nullptr;  // NOLINT(performance-no-int-to-ptr)
  const std::span part(static_cast<std::byte*>(mapped), bytes);
  way_to_more_ = part.data() + bytes;
  used_ += bytes;
  if (reserve_blocks(part)) return part.data();
  unmap_part(part.data(), bytes);
  return nullptr;
}

void GrowingFile::unmap_part(void* part, std::size_t bytes) { ::munmap(part, bytes); }

// The address is only a hint, so that this never replaces what another fork handler has mapped.
void GrowingFile::fill_hole(void* part, std::size_t bytes) {
  static_cast<void>(
      ::mmap(part, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

}  // namespace clleak
